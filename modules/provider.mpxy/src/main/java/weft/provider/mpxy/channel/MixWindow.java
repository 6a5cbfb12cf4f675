package weft.provider.mpxy.channel;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import weft.linux.SharedMemory;
import weft.linux.SystemCallException;

/** Memory that a client shares with the daemon, as mapped by either process. {@code release} unmaps it, once. */
public record MixWindow(MemorySegment memory, Runnable release) {
    @SuppressWarnings("MustBeClosedChecker") // The window's release closes it.
    static MixWindow map(int descriptor, long size) throws SystemCallException {
        Arena arena = Arena.ofShared();
        return new MixWindow(SharedMemory.map(descriptor, size, true, arena), () -> close(arena));
    }

    private static void close(Arena arena) {
        while (arena.scope().isAlive()) {
            try {
                arena.close();
            } catch (IllegalStateException _) {
                Thread.yield(); // Another thread is inside one native copy.
            }
        }
    }
}
