package weft.provider.support;

import java.lang.foreign.MemorySegment;
import java.util.List;
import weft.fabric.ConnectionInfo;

/** Something that a fabric lists, and closes with itself. Methods are called with no lock held, and take their own. */
public interface Member {
    /** Adds its lines to the listing. */
    void list(List<ConnectionInfo> lines);

    /** Begins an orderly close, after which it leaves the fabric. Harmless when repeated. */
    void close();

    /** Closes at once, and leaves the fabric before it returns. */
    default void abort() {
        close();
    }

    /** Whether a pending operation's buffer lies in this native memory. */
    default boolean uses(MemorySegment memory) {
        return false;
    }
}
