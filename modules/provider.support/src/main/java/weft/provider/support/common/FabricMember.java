package weft.provider.support.common;

import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Consumer;
import weft.fabric.ConnectionInfo;
import weft.fabric.Reason;

/** An endpoint, listener, request or pool, which its fabric lists and closes. Methods are called with no lock held. */
public interface FabricMember {
    /** Adds its lines to the listing. The caller may hold the lock of the member's own queue. */
    void list(List<ConnectionInfo> lines);

    /** Begins an orderly close, after which the member leaves the fabric. May be called again. */
    void close();

    /** A number that changes while a close delivers anything. */
    default long closingProgress() {
        return 0;
    }

    /** How long a close may deliver nothing, if the member has a limit of its own. */
    default long closeTimeoutNanos() {
        return 0;
    }

    /** Ends a close that the fabric has stopped waiting for, and leaves the fabric before it returns. */
    default void giveUp(Reason reason, String why) {
        close();
    }

    /** Visits the buffer of each pending operation. */
    default void forEachBuffer(Consumer<MemorySegment> action) {}
}
