package weft.device.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import weft.device.Host;

/** Regions by their keys. */
class KeyTableTest {
    @Test
    void findsEachRegionByItsWholeKeyUntilItIsRemoved() {
        try (Host host = Host.system()) {
            KeyTable<Keyed> table = new KeyTable<>(host);
            List<Keyed> kept = new ArrayList<>();
            for (int i = 0; i < 1000; i++) {
                kept.add(table.add(Keyed::new));
                Keyed removed = table.add(Keyed::new);
                table.remove(removed);
                assertThat(table.find(removed.localKey())).isNull();
            }
            for (Keyed region : kept) {
                assertThat(table.find(region.localKey())).isSameAs(region);
                assertThat(table.find(region.localKey() ^ Integer.MIN_VALUE)).isNull();
            }
        }
    }

    private static final class Keyed extends KeyedMemory {
        Keyed(int key) {
            super(MemorySegment.NULL, 0, key, 0);
        }
    }
}
