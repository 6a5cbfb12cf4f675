package weft.base.concurrent;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Scheduled tasks in the order of their deadlines. The entries of the binary heap know their place, so a
 * cancelled timer leaves at once and a repeating timer allocates nothing. Thread-safe.
 */
public final class Timers {
    private static final long LONGEST_NANOS = Long.MAX_VALUE / 4;
    private static final int NOWHERE = -1;

    private final long origin = System.nanoTime();
    private final List<Entry> heap = new ArrayList<>();
    private long added;

    Timers() {}

    /** A scheduled task and its place in the heap. */
    public final class Entry {
        private final Runnable task;
        private long due;
        private long order;
        private int index = NOWHERE;

        Entry(Runnable task) {
            this.task = task;
        }

        /** Drops the task. From another thread this may come too late. */
        public void cancel() {
            remove(this);
        }

        /** Whether this entry runs the given task. */
        public boolean runs(Runnable other) {
            return task.equals(other);
        }

        private boolean isBefore(Entry other) {
            return due != other.due ? due < other.due : order < other.order;
        }
    }

    /** Sets an entry's deadline, and returns whether it is now the earliest. */
    synchronized boolean start(Entry entry, long delayNanos) {
        remove(entry);
        entry.due = System.nanoTime() - origin + Math.clamp(delayNanos, 0, LONGEST_NANOS);
        entry.order = added++;
        heap.add(entry);
        settle(entry, heap.size() - 1);
        return entry.index == 0;
    }

    /** Returns {@link Long#MAX_VALUE} if nothing is scheduled. */
    synchronized long nanosToNext() {
        return heap.isEmpty() ? Long.MAX_VALUE : heap.getFirst().due - (System.nanoTime() - origin);
    }

    /** Removes the earliest task, if it was due at this reading of {@link System#nanoTime}. */
    synchronized @Nullable Runnable takeDue(long now) {
        if (heap.isEmpty() || heap.getFirst().due > now - origin) {
            return null;
        }
        Entry first = heap.getFirst();
        remove(first);
        return first.task;
    }

    private synchronized void remove(Entry entry) {
        int hole = entry.index;
        if (hole != NOWHERE) {
            entry.index = NOWHERE;
            Entry last = heap.removeLast();
            if (hole < heap.size()) {
                settle(last, hole);
            }
        }
    }

    /** Moves a hole up or down until the entry belongs in it. */
    private void settle(Entry entry, int start) {
        int hole = start;
        while (hole > 0 && entry.isBefore(heap.get((hole - 1) / 2))) {
            hole = move((hole - 1) / 2, hole);
        }
        for (int child = 2 * hole + 1; child < heap.size(); child = 2 * hole + 1) {
            boolean right = child + 1 < heap.size() && heap.get(child + 1).isBefore(heap.get(child));
            int earlier = right ? child + 1 : child;
            if (!heap.get(earlier).isBefore(entry)) {
                break;
            }
            hole = move(earlier, hole);
        }
        heap.set(hole, entry);
        entry.index = hole;
    }

    private int move(int from, int to) {
        heap.set(to, heap.get(from));
        heap.get(to).index = to;
        return from;
    }
}
