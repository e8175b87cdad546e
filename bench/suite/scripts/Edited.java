import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Run from source. The runner replaces the nine-digit number, in a method's name and in its body, before each run. */
public class Edited {
    record Task(String owner, int hours) {}

    static int revision123456789() { return 123456789; }

    public static void main(String[] args) {
        int seed = Integer.parseInt(args[0]);
        List<Task> tasks = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            tasks.add(new Task("owner" + (i * i + seed) % 7, (i * 13 + seed) % 9));
        }
        Map<String, Integer> hours = new TreeMap<>();
        tasks.forEach(task -> hours.merge(task.owner(), task.hours(), Integer::sum));
        System.out.println("revision " + revision123456789() + ": " + hours);
    }
}
