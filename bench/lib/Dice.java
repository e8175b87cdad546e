/** A small seeded generator of numbers and words, for one thread. */
final class Dice {
    private static final String[] SYLLABLES =
        "ka lo mi ren tu sha ve dor pi nal qu es bra ti mon gu ar fel zo wy in cra".split(" ");

    private long state;

    Dice(long seed) { state = seed * 0x9E3779B97F4A7C15L + 1; }

    /** A number from 0 up to but excluding bound. */
    int next(int bound) {
        state = state * 6364136223846793005L + 1442695040888963407L;
        return (int)(((state >>> 33) * bound) >>> 31);
    }

    /** One of the first {@code vocabulary} words; early ones are far more common, as in real text. */
    String word(int vocabulary) {
        StringBuilder word = new StringBuilder();
        for (int n = next(next(next(vocabulary) + 1) + 1) + SYLLABLES.length; n > 0; n /= SYLLABLES.length) {
            word.append(SYLLABLES[n % SYLLABLES.length]);
        }
        return word.toString();
    }

    String words(int count, int vocabulary) {
        StringBuilder text = new StringBuilder(word(vocabulary));
        for (int i = 1; i < count; i++) {
            text.append(' ').append(word(vocabulary));
        }
        return text.toString();
    }
}
