import support.Hot;

/** Each trip of a loop hands a new object to the next, and the first comes from the caller. */
public class CarriedObjects {
    record Pair(long low, long high) {}

    record State(Pair pair, int steps) {}

    static State advance(State state, int count, int stop) {
        for (int i = 0; i < count; i++) {
            if (i == stop) throw new IllegalStateException(state.toString());
            Pair pair = state.pair();
            state = new State(new Pair(pair.high(), pair.low() + pair.high()), state.steps() + 1);
        }
        return state;
    }

    static long lastOf(State state, int stop) {
        for (int i = 0; i < 40; i++) {
            if (i == stop) System.out.println(state);
            Pair pair = state.pair();
            state = new State(new Pair(pair.high(), pair.low() + pair.high()), state.steps() + 1);
        }
        return state.pair().high() + state.steps();
    }

    public static void main(String[] args) throws Throwable {
        State start = new State(new Pair(0, 1), 0);
        Hot.repeat("advanced", 5, () -> {
            long digest = 0;
            for (int i = 0; i < Hot.CALLS; i++) {
                State end = advance(start, i % 50, -1);
                digest = Hot.mix(digest + lastOf(end, -1) + end.pair().low() + end.steps(), end == start);
            }
            return digest;
        });
        System.out.println(lastOf(start, 20));
        try {
            advance(start, 50, 20);
        } catch (IllegalStateException exception) {
            System.out.println(exception.getMessage());
        }
    }
}
