// An agent that changes an event class while Flight Recorder is recording its events.
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.file.Path;
import java.util.Arrays;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;

public class Recorded {
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static class Note extends Event {
        String text;
    }

    static void note(String text) {
        Note note = new Note();
        note.text = text;
        note.commit();
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Recorded.class.getResourceAsStream("Recorded$Note.class").readAllBytes();
        Path file = Path.of("notes.jfr");
        try (Recording recording = new Recording()) {
            recording.start();
            note("first");
            instrumentation.retransformClasses(Note.class);
            note("retransformed");
            instrumentation.redefineClasses(new ClassDefinition(Note.class, bytes));
            note("redefined");
            try {
                instrumentation.redefineClasses(new ClassDefinition(Note.class, Arrays.copyOf(bytes, 50)));
            } catch (ClassFormatError error) {
                note("refused");
            }
            recording.dump(file);
        }
        System.out.println(RecordingFile.readAllEvents(file)
                               .stream()
                               .filter(event -> event.hasField("text"))
                               .map(event -> event.getString("text"))
                               .toList());
    }
}
