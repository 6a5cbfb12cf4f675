package weft.device.internal;

import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import weft.device.Host;

/** Scheduled tasks in the order of their deadlines. A cancelled one is forgotten at once. Thread-safe. */
final class Timers {
    private static final long LONGEST_NANOS = Long.MAX_VALUE / 4;

    private final long origin = System.nanoTime();
    private final TreeSet<Entry> entries = new TreeSet<>();
    private long added;

    final class Entry implements Host.Timer, Comparable<Entry> {
        private final long due;
        private final long order;
        private final Runnable task;

        private Entry(long due, long order, Runnable task) {
            this.due = due;
            this.order = order;
            this.task = task;
        }

        @Override
        public void cancel() {
            synchronized (Timers.this) {
                entries.remove(this);
            }
        }

        @Override
        public int compareTo(Entry other) {
            return due != other.due ? Long.compare(due, other.due) : Long.compare(order, other.order);
        }
    }

    synchronized Entry add(long delayNanos, Runnable task) {
        Entry entry = new Entry(System.nanoTime() - origin + Math.clamp(delayNanos, 0, LONGEST_NANOS), added++, task);
        entries.add(entry);
        return entry;
    }

    synchronized boolean isFirst(Entry entry) {
        return entries.lower(entry) == null;
    }

    /** Returns {@link Long#MAX_VALUE} if nothing is scheduled. */
    synchronized long nanosToNext() {
        return entries.isEmpty() ? Long.MAX_VALUE : entries.first().due - (System.nanoTime() - origin);
    }

    synchronized @Nullable Runnable takeDue(long now) {
        return entries.isEmpty() || entries.first().due > now - origin ? null : entries.removeFirst().task;
    }
}
