// flags: -Djava.awt.headless=true

import static support.Show.show;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.GradientPaint;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorConvertOp;
import java.awt.image.ConvolveOp;
import java.awt.image.Kernel;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import javax.imageio.ImageIO;

/** Headless drawing, filters and image formats, whose native libraries lean on JNI's fields and critical arrays. */
public class Imaging {
    static final int SIDE = 48;

    static int digest(BufferedImage image) { return Arrays.hashCode(image.getRGB(0, 0, SIDE, SIDE, null, 0, SIDE)); }

    public static void main(String[] arguments) throws IOException {
        BufferedImage image = new BufferedImage(SIDE, SIDE, BufferedImage.TYPE_INT_RGB);
        Graphics2D graphics = image.createGraphics();
        graphics.setPaint(new GradientPaint(0, 0, Color.ORANGE, SIDE, SIDE, Color.BLUE));
        graphics.fillRect(0, 0, SIDE, SIDE);
        graphics.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        graphics.setColor(new Color(0x8000ff00, true));
        graphics.setStroke(new BasicStroke(3));
        graphics.drawOval(4, 8, 36, 28);
        graphics.dispose();
        show("drawn", digest(image));

        show("blurred",
             digest(new ConvolveOp(new Kernel(2, 2, new float[] {.25f, .25f, .25f, .25f})).filter(image, null)));
        show("grey", digest(new ColorConvertOp(ColorSpace.getInstance(ColorSpace.CS_GRAY), null).filter(image, null)));
        ImageIO.setUseCache(false);
        for (String format : new String[] {"png", "jpeg", "gif"}) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            ImageIO.write(image, format, bytes);
            show(format, bytes.size(), digest(ImageIO.read(new ByteArrayInputStream(bytes.toByteArray()))));
        }
    }
}
