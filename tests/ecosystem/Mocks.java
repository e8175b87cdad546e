// maven: org.mockito:mockito-core:5.20.0
// javac: -Xlint:-classfile,-path,-try
package ecosystem;

import static org.mockito.Mockito.*;
import static support.Show.show;

import java.io.File;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.mockito.MockedConstruction;
import org.mockito.MockedStatic;

/** Mockito's inline mocks, which attach an agent and retransform classes whose methods are already optimised. */
public class Mocks {
    static final class Tariff {
        final int rate;

        Tariff(int rate) { this.rate = rate; }
        int price(int units) { return units * rate + fee(); }
        int fee() { return 3; }
        static int tax(int price) { return price / 5; }
    }

    enum Region {
        NORTH;
        String code() { return "N"; }
    }
    record Order(String item, int units) {}

    static long bill(Tariff tariff, int count) {
        long total = 0;
        for (int i = 0; i < count; i++) total += tariff.price(i % 10) + Tariff.tax(100);
        return total;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 50; i++) bill(new Tariff(2), 100_000);
        Tariff mocked = mock(Tariff.class), spied = spy(new Tariff(4));
        when(mocked.price(anyInt())).thenReturn(7);
        doReturn(1000).when(spied).fee();
        show("final class", bill(mocked, 100) + " " + bill(spied, 100) + " " + bill(new Tariff(2), 1_000_000));
        verify(mocked, times(10)).price(3);
        try (MockedStatic<Tariff> statics = mockStatic(Tariff.class)) {
            statics.when(() -> Tariff.tax(anyInt())).thenReturn(-1);
            show("static method", bill(new Tariff(2), 100));
        }
        try (MockedConstruction<Tariff> made = mockConstruction(Tariff.class)) {
            show("constructor", bill(new Tariff(2), 100) + " " + made.constructed().size());
        }
        show("afterwards", bill(new Tariff(2), 100));

        Region region = mock(Region.class);
        Order order = mock(Order.class);
        when(region.code()).thenReturn("mocked");
        when(order.units()).thenReturn(12);
        show("enum and record", region.code() + " " + Region.NORTH.code() + " " + order.units());

        List<String> list = spy(new ArrayList<>(List.of("a")));
        File file = mock(File.class);
        doReturn(99).when(list).size();
        when(file.exists()).thenReturn(true);
        try (MockedStatic<UUID> uuids = mockStatic(UUID.class, CALLS_REAL_METHODS);
             MockedStatic<Instant> instants = mockStatic(Instant.class, CALLS_REAL_METHODS)) {
            uuids.when(UUID::randomUUID).thenReturn(new UUID(1, 2));
            instants.when(Instant::now).thenReturn(Instant.EPOCH);
            show("the JDK's classes",
                 list.size() + " " + file.exists() + " " + UUID.randomUUID() + " " + Instant.now());
        }
        try {
            verify(file).delete();
        } catch (AssertionError wanted) {
            show("a failure", wanted.getMessage());
        }
        framework().clearInlineMocks();
        clearAllCaches();
        show("restored", bill(new Tariff(2), 1_000_000));
    }
}
