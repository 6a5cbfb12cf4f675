package weft.device.sim;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.Post;
import weft.device.Status;

/** What an operation does at its target. */
final class Responder {
    private Responder() {}

    /** Carries the operation out, and returns null or what its sender will be told. */
    static @Nullable Status perform(SimReliablePair target, Work work, MemorySegment source) {
        if (work.kind == Work.Kind.SEND) {
            return receive(target, work, source);
        }
        Access right = switch (work.kind) {
            case WRITE -> Access.REMOTE_WRITE;
            case READ -> Access.REMOTE_READ;
            default -> Access.REMOTE_ATOMIC;
        };
        int length = work.buffer.length();
        if (right == Access.REMOTE_ATOMIC && work.remoteAddress % Long.BYTES != 0) {
            return refuse(target, work, Status.REMOTE_INVALID);
        }
        MemorySegment memory = target.domain.remote(work.remoteAddress, length, work.remoteKey, right);
        if (memory == null) {
            return refuse(target, work, Status.REMOTE_ACCESS);
        }
        switch (right) {
            case REMOTE_WRITE -> {
                memory.copyFrom(source);
                if (work.has(Post.IMMEDIATE)) {
                    long id = target.receives.take().id();
                    target.received(told -> told.onImmediate(id, length, work.immediate, true));
                }
            }
            case REMOTE_READ -> work.carried = Work.copyOf(memory);
            case REMOTE_ATOMIC -> update(memory, work);
        }
        return null;
    }

    private static void update(MemorySegment word, Work work) {
        work.carried = Work.copyOf(word);
        long old = word.get(ValueLayout.JAVA_LONG, 0);
        if (work.kind == Work.Kind.FETCH_ADD) {
            word.set(ValueLayout.JAVA_LONG, 0, old + work.operand);
        } else if (old == work.operand) {
            word.set(ValueLayout.JAVA_LONG, 0, work.replacement);
        }
    }

    private static @Nullable Status receive(SimReliablePair target, Work work, MemorySegment source) {
        Buffer receive = target.receives.take();
        MemorySegment memory = target.receives.domain.local(receive, true);
        int length = work.buffer.length();
        if (memory == null || length > receive.length()) {
            target.receiveFailed(receive.id(), memory == null ? Status.LOCAL_PROTECTION : Status.LOCAL_LENGTH);
            target.enterErrorState();
            return Status.REMOTE_INVALID;
        }
        memory.copyFrom(source);
        if (work.has(Post.IMMEDIATE)) {
            target.received(told -> told.onImmediate(receive.id(), length, work.immediate, false));
        } else {
            target.received(told -> told.onReceived(receive.id(), length));
        }
        return null;
    }

    private static Status refuse(SimReliablePair target, Work work, Status status) {
        target.breakDown(status, "the peer's " + work + " was refused: " + status.description());
        return status;
    }
}
