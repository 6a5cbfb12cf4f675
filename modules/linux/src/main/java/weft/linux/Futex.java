package weft.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;

/** Sleeping on an aligned 32-bit word, which other processes may share. An unmapped address does no harm. */
public final class Futex {
    private static final int WAIT = 0;
    private static final int WAKE = 1;
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    private Futex() {}

    /** Sleeps, if the word is as expected, until woken or the time is up; or returns early for no reason. */
    public static void await(long address, int expected, long nanos) {
        if (nanos > 0) {
            MemorySegment timeout = Syscall.scratch();
            timeout.set(JAVA_LONG, 0, nanos / NANOS_PER_SECOND);
            timeout.set(JAVA_LONG, 8, nanos % NANOS_PER_SECOND);
            Syscall.FUTEX.invokeBare(address, WAIT, expected, timeout.address(), 0);
        }
    }

    /** Wakes all who sleep on the word. Never blocks. */
    public static void wake(long address) {
        Syscall.FUTEX.invokeBare(address, WAKE, Integer.MAX_VALUE, 0, 0);
    }
}
