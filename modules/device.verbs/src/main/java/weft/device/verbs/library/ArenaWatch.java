package weft.device.verbs.library;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.WeakHashMap;

/**
 * Runs actions when a program closes an arena, before the memory is freed. An adapter knows nothing of arenas, and would
 * go on writing to pages that the C library has handed out again. Thread-safe.
 *
 * <p>The JDK runs an arena's clean-ups newest first, so one that is added now precedes the freeing of all that the arena
 * has allocated so far. A clean-up cannot be removed, so none is added for memory that an earlier one precedes.
 */
public final class ArenaWatch {
    private static final Map<MemorySegment.Scope, ArenaWatch> WATCHES = new WeakHashMap<>();

    private final Set<Runnable> actions = new HashSet<>();

    /** The end of each range that a clean-up precedes, by its start. */
    private final TreeMap<Long, Long> covered = new TreeMap<>();

    /** Lends a segment's scope to {@link MemorySegment#reinterpret}, which is the only way to add a clean-up. */
    private record Borrowed(MemorySegment.Scope scope) implements Arena {
        @Override
        public MemorySegment allocate(long byteSize, long byteAlignment) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {}
    }

    private ArenaWatch() {}

    /**
     * Runs an action, on the closing thread, before this memory is freed.
     *
     * @throws IllegalStateException if the arena has been closed
     */
    public static synchronized void add(MemorySegment memory, Runnable action) {
        ArenaWatch watch = WATCHES.computeIfAbsent(memory.scope(), _ -> new ArenaWatch());
        Map.Entry<Long, Long> below = watch.covered.floorEntry(memory.address());
        if (below == null || below.getValue() <= memory.address()) {
            var _ = MemorySegment.NULL.reinterpret(
                    new Borrowed(memory.scope()), _ -> watch.takeActions().forEach(Runnable::run));
            // The global scope never ends, and may see any number of ranges.
            if (!memory.scope().equals(Arena.global().scope())) {
                watch.covered.put(memory.address(), memory.address() + memory.byteSize());
            }
        } else if (!memory.scope().isAlive()) {
            throw new IllegalStateException("the memory's arena has been closed");
        }
        watch.actions.add(action);
    }

    /** Withdraws an action, if it has not run. */
    public static synchronized void remove(MemorySegment memory, Runnable action) {
        ArenaWatch watch = WATCHES.get(memory.scope());
        if (watch != null) {
            watch.actions.remove(action);
        }
    }

    private List<Runnable> takeActions() {
        synchronized (ArenaWatch.class) {
            List<Runnable> due = List.copyOf(actions);
            actions.clear();
            return due;
        }
    }
}
