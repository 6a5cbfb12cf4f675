package weft.provider.support.common;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import weft.device.Host;

/** Refuses, at the post, the buffers that could not be used later. */
public final class BufferChecks {
    private static final Thread ANOTHER_THREAD = new Thread(null, null, "never started", 0, false);

    private BufferChecks() {}

    /** Checks a buffer that will be read, maybe by another thread. */
    public static void source(Host host, MemorySegment segment, long offset, int length) {
        Objects.checkFromIndexSize(offset, length, segment.byteSize());
        // A simulation has no other thread.
        if (!segment.isAccessibleBy(ANOTHER_THREAD) && host.realTime()) {
            throw new IllegalArgumentException("a posted buffer cannot be confined to one thread;"
                    + " take it from Fabric.allocate, Arena.ofShared, Arena.ofAuto or an array");
        }
    }

    /** Checks a buffer that will be written, maybe by another thread. */
    public static void target(Host host, MemorySegment segment, long offset, int length) {
        source(host, segment, offset, length);
        writable(segment);
    }

    /** Checks that a buffer can be written. */
    public static void writable(MemorySegment segment) {
        if (segment.isReadOnly()) {
            throw new IllegalArgumentException("cannot receive into a read-only segment");
        }
    }

    /** Checks a size against one of the provider's limits. */
    public static void atMost(int length, int limit, String what) {
        if (length > limit) {
            throw new IllegalArgumentException(what + " may have at most " + limit + " bytes here, not " + length);
        }
    }
}
