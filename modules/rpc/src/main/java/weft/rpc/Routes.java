package weft.rpc;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.rpc.transport.Frame;

/** A server's handlers by name. A name is looked up where it lies in its frame, so no string is made. */
final class Routes {
    private static final int BUCKETS = 256;

    private final Route[][] buckets = new Route[BUCKETS][0];

    static final class Route {
        final byte[] name;
        final @Nullable PayloadPlacement placement;
        final Handler handler;
        final boolean inline;

        /** How long the last timed inline call took, and how many calls may still borrow that figure. */
        long lastNanos;

        int untimed;

        Route(byte[] name, @Nullable PayloadPlacement placement, Handler handler, boolean inline) {
            this.name = name;
            this.placement = placement;
            this.handler = Objects.requireNonNull(handler);
            this.inline = inline;
        }
    }

    static byte[] encode(String name) {
        byte[] bytes = name.getBytes(UTF_8);
        if (bytes.length < 1 || bytes.length > Frame.LONGEST_NAME) {
            throw new IllegalArgumentException("a name has 1 to " + Frame.LONGEST_NAME + " bytes, not " + bytes.length);
        }
        return bytes;
    }

    void add(String name, @Nullable PayloadPlacement placement, Handler handler, boolean inline) {
        byte[] bytes = encode(name);
        MemorySegment key = MemorySegment.ofArray(bytes);
        if (find(key, 0, bytes.length) != null) {
            throw new IllegalArgumentException("there is a handler named " + name + " already");
        }
        int index = bucket(key, 0, bytes.length);
        Route[] more = Arrays.copyOf(buckets[index], buckets[index].length + 1);
        more[more.length - 1] = new Route(bytes, placement, handler, inline);
        buckets[index] = more;
    }

    @Nullable
    Route find(MemorySegment segment, long offset, int length) {
        for (Route route : buckets[bucket(segment, offset, length)]) {
            if (route.name.length == length && matches(route.name, segment, offset)) {
                return route;
            }
        }
        return null;
    }

    /** Names tend to share their beginnings, so the length and the last and middle bytes choose the bucket. */
    private static int bucket(MemorySegment segment, long offset, int length) {
        int last = segment.get(JAVA_BYTE, offset + length - 1);
        return (length + 7 * last + 31 * segment.get(JAVA_BYTE, offset + length / 2)) & (BUCKETS - 1);
    }

    private static boolean matches(byte[] name, MemorySegment segment, long offset) {
        for (int i = 0; i < name.length; i++) {
            if (name[i] != segment.get(JAVA_BYTE, offset + i)) {
                return false;
            }
        }
        return true;
    }
}
