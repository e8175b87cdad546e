import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** Files in a temporary folder, through streams, channels, mappings, charsets and archives. */
public class FileAccess {
    private static final int MEGABYTE = 1 << 20;

    static long stream(Path file, byte[] block, int count) throws IOException {
        try (RandomAccessFile output = new RandomAccessFile(file.toFile(), "rw")) {
            for (int i = 0; i < count; i++) output.write(block);
        }
        long size = 0;
        try (InputStream input = new FileInputStream(file.toFile())) {
            for (int i = 0; i < count; i++) size += input.read(block);
        }
        return size;
    }

    static long data(Path file) throws IOException {
        Files.deleteIfExists(file);
        try (var output = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(file.toFile())))) {
            for (int i = 0; i < 20_000; i++) {
                output.writeByte(i);
                output.writeLong(i * 77L);
                output.writeUTF("entry");
            }
        }
        long sum = 0;
        try (var input = new DataInputStream(new BufferedInputStream(new FileInputStream(file.toFile())))) {
            for (int i = 0; i < 20_000; i++) sum += input.readByte() + input.readLong() + input.readUTF().length();
        }
        return sum;
    }

    static long channel(Path file, ByteBuffer buffer, int count) throws IOException {
        long size = 0;
        try (FileChannel channel = FileChannel.open(file, CREATE, READ, WRITE)) {
            for (long i = 0; i < count; i++) channel.write(buffer.clear(), i * buffer.capacity());
            for (long i = 0; i < count; i++) size += channel.read(buffer.clear(), i * buffer.capacity());
        }
        return size;
    }

    static long mapped(ByteBuffer mapping) {
        for (mapping.clear(); mapping.remaining() >= 16;)
            mapping.putInt(mapping.position()).putLong(7).putShort((short)3).putChar('x');
        long sum = 0;
        for (int at = 0; at < mapping.capacity(); at += 16) sum += mapping.getInt(at) + mapping.getLong(at + 4);
        return sum;
    }

    /** The buffer is big-endian, so the ints have their bytes reversed. */
    static long bulk(ByteBuffer direct, byte[] bytes, int[] ints) {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            direct.put(i, bytes, 0, 8 + i % 50).get(i, bytes, 0, 8 + i % 50);
            sum += direct.clear().asIntBuffer().put(i, ints).get(i + 1);
        }
        return sum;
    }

    static long smallOperations(Path folder) throws IOException {
        long sum = 0;
        for (int i = 0; i < 50; i++) {
            Path file = Files.writeString(folder.resolve("note-" + i + ".txt"), "note " + i);
            sum += Files.size(file) + Files.readString(file).length() + (file.toFile().isDirectory() ? 1 : 0);
        }
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) Files.delete(file);
        }
        return sum;
    }

    static long text(Path file, List<String> lines, Charset charset) throws IOException {
        Files.deleteIfExists(file);
        try (Writer writer = Files.newBufferedWriter(file, charset)) {
            for (String line : lines) writer.append(line).append('\n');
        }
        try (BufferedReader reader = Files.newBufferedReader(file, charset)) {
            return reader.lines().mapToLong(String::length).sum() + Files.readString(file, charset).length();
        }
    }

    static long gzip(Path file, byte[] bytes) throws IOException {
        Files.deleteIfExists(file);
        try (OutputStream output = new GZIPOutputStream(Files.newOutputStream(file))) {
            output.write(bytes);
        }
        try (InputStream input = new GZIPInputStream(Files.newInputStream(file))) {
            CRC32 sum = new CRC32();
            sum.update(input.readAllBytes());
            return sum.getValue();
        }
    }

    static long zip(Path file, List<String> lines) throws IOException {
        Files.deleteIfExists(file);
        try (var output = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(file)))) {
            for (int i = 0; i < lines.size(); i++) {
                output.putNextEntry(new ZipEntry("lines/" + i));
                output.write(lines.get(i).getBytes(StandardCharsets.UTF_8));
            }
        }
        long size = 0;
        try (ZipFile archive = new ZipFile(file.toFile())) {
            for (ZipEntry entry : archive.stream().toList()) {
                try (InputStream input = archive.getInputStream(entry)) {
                    size += input.readAllBytes().length;
                }
            }
        }
        return size;
    }

    public static void main(String[] args) throws Exception {
        Path folder = Files.createTempDirectory("files"), file = folder.resolve("data");
        Dice dice = new Dice(5);
        List<String> ascii = Stream.generate(() -> dice.words(12, 5000)).limit(3000).toList();
        List<String> mixed = ascii.stream().map(line -> line.replace("ka", "\u00e9").replace("mi", "\u6c34")).toList();
        byte[] small = new byte[64], large = new byte[MEGABYTE], prose = dice.words(20_000, 5000).getBytes();
        ByteBuffer heap = ByteBuffer.allocate(512), direct = ByteBuffer.allocateDirect(MEGABYTE);
        try {
            Cases.time("small_operations", 50, () -> smallOperations(folder));
            Cases.time("stream_64", 2000, () -> stream(file, small, 2000));
            Cases.time("stream_1m", 4, () -> stream(file, large, 4));
            Cases.time("channel_512", 2000, () -> channel(file, heap, 2000));
            Cases.time("channel_1m", 4, () -> channel(file, direct, 4));
            try (FileChannel channel = FileChannel.open(file, CREATE, READ, WRITE)) {
                ByteBuffer mapping = channel.map(FileChannel.MapMode.READ_WRITE, 0, MEGABYTE);
                Cases.time("mapped", MEGABYTE / 16, () -> mapped(mapping));
            }
            Cases.time("direct_bulk", 1000, () -> bulk(direct, small, new int[100]));
            Cases.time("data_stream", 20_000, () -> data(file));
            Cases.time("text_ascii", ascii.size(), () -> text(file, ascii, StandardCharsets.UTF_8));
            Cases.time("text_utf8", mixed.size(), () -> text(file, mixed, StandardCharsets.UTF_8));
            Cases.time("text_utf16", mixed.size(), () -> text(file, mixed, StandardCharsets.UTF_16LE));
            Cases.time("gzip", 1, () -> gzip(file, prose));
            Cases.time("zip_entries", 200, () -> zip(file, ascii.subList(0, 200)));
        } finally {
            Files.deleteIfExists(file);
            Files.delete(folder);
        }
    }
}
