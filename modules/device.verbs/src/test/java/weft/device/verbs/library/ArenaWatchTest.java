package weft.device.verbs.library;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Also holds the JDK to the order of clean-ups, which it does not specify. */
class ArenaWatchTest {
    private final List<String> events = new ArrayList<>();

    @Test
    void anActionPrecedesTheFreeingOfItsMemoryWheneverThatWasAllocated() {
        MemorySegment pool = Arena.ofAuto().allocate(128);
        MemorySegment first;
        try (Arena arena = Arena.ofShared()) {
            first = pool.asSlice(0, 64).reinterpret(arena, _ -> events.add("free"));
            ArenaWatch.add(first, () -> events.add("action"));
            MemorySegment second = pool.asSlice(64).reinterpret(arena, _ -> events.add("free"));
            ArenaWatch.add(second, () -> events.add("action"));
            ArenaWatch.add(first.asSlice(8), () -> events.add("action"));
            Runnable withdrawn = () -> events.add("withdrawn");
            ArenaWatch.add(second, withdrawn);
            ArenaWatch.remove(second, withdrawn);
        }
        assertEquals(List.of("action", "action", "action", "free", "free"), events);
        assertThrows(IllegalStateException.class, () -> ArenaWatch.add(first, () -> {}));
    }
}
