import static support.Hot.mix;
import static support.Show.attempt;
import static support.Show.attemptKind;
import static support.Show.show;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.RandomAccessFile;
import java.io.Writer;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import java.util.zip.InflaterInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** Files, channels, mappings, direct buffers and archives: the JDK's native libraries, calling back through JNI. */
public class FileAccess {
    static void streams(Path folder) throws IOException {
        File file = folder.resolve("naïve ☃.txt").toFile();
        try (Writer out = new OutputStreamWriter(new FileOutputStream(file), StandardCharsets.UTF_8)) {
            out.write("first\nsecond é\n"
                      + "x".repeat(20_000));
        }
        try (RandomAccessFile random = new RandomAccessFile(file, "rw")) {
            random.seek(6);
            random.write('S');
            random.setLength(16);
        }
        show("text", Files.readAllLines(file.toPath()), file.length(), file.isFile(), folder.toFile().list());
        attempt("absent", () -> new FileInputStream("absent/file"));
        attempt("absent, by path", () -> Files.size(Path.of("absent")));
        attemptKind("not empty", () -> Files.deleteIfExists(folder));
        Path link = Files.createSymbolicLink(folder.resolve("link"), Path.of(file.getName()));
        show("link", Files.readSymbolicLink(link), Files.isSameFile(link, file.toPath()), Files.size(link));
    }

    static void channels(Path file) throws IOException {
        try (FileChannel channel =
                 FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ByteBuffer direct = ByteBuffer.allocateDirect(1 << 17);
            while (direct.hasRemaining()) direct.putInt(direct.position() * 31);
            channel.write(direct.flip());
            MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, channel.size());
            mapped.order(ByteOrder.LITTLE_ENDIAN).putDouble(3, Math.PI);
            long digest = 0;
            for (int at = 0; at < mapped.limit() - 8; at += 3) digest = mix(digest, mapped.getLong(at));
            show("mapped", digest, Arrays.hashCode(Files.readAllBytes(file)), channel.tryLock().isValid());
        }
    }

    static void archives(Path file) throws IOException {
        byte[] content = "to be squeezed, ".repeat(5000).getBytes(StandardCharsets.US_ASCII);
        try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(file))) {
            for (String name : List.of("a.txt", "deep/é.txt")) {
                out.putNextEntry(new ZipEntry(name));
                out.write(content);
            }
        }
        try (ZipFile zip = new ZipFile(file.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries()))
                show("entry", entry, entry.getCrc(), Arrays.equals(content, zip.getInputStream(entry).readAllBytes()));
        }
        try (FileSystem zip = FileSystems.newFileSystem(file)) {
            show("as a file system", Files.size(zip.getPath("deep/é.txt")));
        }
        for (Checksum checksum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            checksum.update(content, 3, 70_001);
            checksum.update(7);
            checksum.update(ByteBuffer.allocateDirect(100));
            show("checksum", checksum.getValue());
        }
        attempt("not deflated", () -> new InflaterInputStream(new ByteArrayInputStream(content)).read());
        show("the run-time image", Files.size(Path.of(URI.create("jrt:/java.base/java/lang/Object.class"))) > 1000);
    }

    public static void main(String[] args) throws IOException {
        Path folder = Files.createTempDirectory("files");
        try {
            streams(folder);
            channels(folder.resolve("data"));
            archives(folder.resolve("archive.zip"));
        } finally {
            for (File file : folder.toFile().listFiles()) Files.delete(file.toPath());
            Files.delete(folder);
        }
    }
}
