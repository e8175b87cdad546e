import static support.Hot.mix;
import static support.Show.show;

import support.Edges;
import support.Hot;
import support.Hot.Work;

/** Every primitive conversion, alone and in the chains that an optimiser may wrongly shorten. */
public class Conversions {
    static long fromInt(int v) {
        long narrow = mix(mix(mix(0, (byte)v), (char)v), (short)v);
        long chains = mix(mix(mix(narrow, (char)(byte)v), (short)(char)v), (int)(float)v);
        return mix(mix(mix(mix(chains, (long)v), (float)v), (double)v), (long)(v + 1) - ((long)v + 1));
    }

    static long fromLong(long v) {
        long direct = mix(mix(mix(0, (int)v), (float)v), (double)v);
        return mix(mix(mix(mix(direct, (float)(double)v), (long)(double)v), (byte)v), (int)(v >>> 32));
    }

    static long fromFloat(float v) { return mix(mix(mix(mix(mix(0, (int)v), (long)v), (double)v), (byte)v), (char)v); }

    static long fromDouble(double v) {
        return mix(mix(mix(mix(mix(mix(0, (int)v), (long)v), (float)v), (short)v), (int)(long)v), (double)(int)v);
    }

    enum Source implements Work {
        INT,
        LONG,
        FLOAT,
        DOUBLE;

        @Override
        public long run() {
            long digest = 0;
            if (this == INT)
                for (int v : Edges.INTS) digest = mix(digest, fromInt(v));
            if (this == LONG)
                for (long v : Edges.LONGS) digest = mix(digest, fromLong(v));
            if (this == FLOAT)
                for (float v : Edges.FLOATS) digest = mix(digest, fromFloat(v));
            if (this == DOUBLE)
                for (double v : Edges.DOUBLES) digest = mix(digest, fromDouble(v));
            return digest;
        }
    }

    public static void main(String[] args) throws Throwable {
        for (double v : Edges.DOUBLES) show("from " + v, (int)v, (long)v, (float)v, (int)(float)v, (long)(float)v);
        Hot.repeatEach(Source.values(), 1000);
    }
}
