package ledger;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LedgerTest {
    private final Ledger ledger = new Ledger();

    @Test
    void transfersInParallel() {
        IntStream.rangeClosed(1, 50_000).parallel().forEach(amount -> ledger.transfer("a", "b", amount));
        assertEquals(1_250_025_000L, ledger.balance("b"));
        assertEquals(-ledger.balance("a"), ledger.balance("b"));
    }

    @ParameterizedTest
    @ValueSource(longs = {0, -1, Long.MIN_VALUE})
    void refuses(long amount) {
        assertThrows(IllegalArgumentException.class, () -> ledger.transfer("a", "b", amount));
    }
}
