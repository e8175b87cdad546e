import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * A part of a class file, as a tree. Counts and lengths are worked out when it is written, so a change breaks only what
 * it is meant to. The roles are the letters of {@link Grammar}.
 */
final class Part {
    enum Form { NUMBER, GROUP, COUNTED, SIZED }

    final Form form;
    final char role;
    final int width; // in bytes: of the number, the count or the length
    final List<Part> parts = new ArrayList<>();
    int value;        // of a number; otherwise, by how much the count or the length is wrong
    String item = ""; // the grammar of one of the parts, where all are alike

    Part(Form form, char role, int width) {
        this.form = form;
        this.role = role;
        this.width = width;
    }

    static Part number(char role, int width, int value) {
        Part part = new Part(Form.NUMBER, role, width);
        part.value = value;
        return part;
    }

    static Part group(char role, Part... parts) {
        Part group = new Part(Form.GROUP, role, 0);
        group.parts.addAll(List.of(parts));
        return group;
    }

    Part get(int position) { return parts.get(position); }

    Part copy() {
        Part copy = new Part(form, role, width);
        copy.value = value;
        copy.item = item;
        for (Part part : parts) copy.parts.add(part.copy());
        return copy;
    }

    /** Adds the parts with one of these roles, at any depth. */
    List<Part> collect(String roles, List<Part> found) {
        if (roles.indexOf(role) >= 0) found.add(this);
        for (Part part : parts) part.collect(roles, found);
        return found;
    }

    byte[] bytes() {
        var output = new ByteArrayOutputStream();
        write(output);
        return output.toByteArray();
    }

    private void write(ByteArrayOutputStream output) {
        var content = form == Form.SIZED ? new ByteArrayOutputStream() : output;
        if (form != Form.SIZED) writeNumber(output, value + parts.size());
        for (Part part : parts) part.write(content);
        if (form != Form.SIZED) return;
        writeNumber(output, value + content.size());
        output.writeBytes(content.toByteArray());
    }

    private void writeNumber(ByteArrayOutputStream output, int number) {
        for (int shift = 8 * width - 8; shift >= 0; shift -= 8) output.write(number >> shift);
    }
}
