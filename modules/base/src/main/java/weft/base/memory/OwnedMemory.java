package weft.base.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Knows the native memory that Weft allocated, by its scope, which every slice shares. Any other native segment may be
 * a file mapping, whatever {@link MemorySegment#isMapped} says, because {@code reinterpret} hides that. Thread-safe.
 */
public final class OwnedMemory {
    // A hash table that is read without a lock. A stale read only sends a copy down the slower, guarded path.
    private static final @Nullable Mark[] MARKS = new Mark[4096];

    private static final class Mark extends WeakReference<MemorySegment.Scope> {
        final @Nullable Mark next;

        Mark(MemorySegment.Scope scope, @Nullable Mark next) {
            super(scope);
            this.next = next;
        }
    }

    private OwnedMemory() {}

    /** Records that no memory in a segment's arena can be truncated. The global arena is everyone's, and is ignored. */
    public static synchronized void add(MemorySegment memory) {
        MemorySegment.Scope scope = memory.scope();
        if (!mayBeTruncated(memory) || scope.equals(Arena.global().scope())) {
            return;
        }
        Mark chain = new Mark(scope, null);
        for (Mark old = MARKS[bucket(scope)]; old != null; old = old.next) {
            MemorySegment.Scope other = old.get();
            if (other != null && other.isAlive()) {
                chain = new Mark(other, chain);
            }
        }
        MARKS[bucket(scope)] = chain;
    }

    /** Whether touching a segment could raise SIGBUS. False for arrays, and for memory that was {@linkplain #add added}. */
    public static boolean mayBeTruncated(MemorySegment memory) {
        if (!memory.isNative()) {
            return false;
        }
        MemorySegment.Scope scope = memory.scope();
        for (Mark mark = MARKS[bucket(scope)]; mark != null; mark = mark.next) {
            if (mark.refersTo(scope)) {
                return false;
            }
        }
        return true;
    }

    private static int bucket(MemorySegment.Scope scope) {
        return System.identityHashCode(scope) & (MARKS.length - 1);
    }
}
