package weft.provider.support.endpoint;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.FrameRing;
import weft.provider.support.progress.OperationQueue;
import weft.provider.support.progress.Ownership;
import weft.provider.support.progress.ProgressQueue;

/**
 * The shortest way into a link's frame ring, for messages and streams alike. Each load of one object from another delays
 * the store that follows it, so this is a superclass that holds everything itself.
 */
abstract class FrameSender {
    final EndpointLifecycle lifecycle;
    final ProgressQueue queue;
    final OperationQueue sends;

    /** Set once, with the lock. A thread that does not see it yet takes the longer way. */
    @Nullable
    FrameRing ring;

    private Ownership known = Ownership.NOBODY;

    FrameSender(EndpointLifecycle lifecycle) {
        this.lifecycle = lifecycle;
        this.queue = lifecycle.queue();
        this.sends = lifecycle.sends();
    }

    /** Whether a frame may go now, as far as the subclass is concerned. Needs the lock. */
    abstract boolean takesFrame(int length);

    /**
     * Takes the lock, and sends one frame. After false, the caller's longer way finds out why.
     *
     * @param messages 1 if the frame is a whole message, and 0 on a stream
     */
    @SuppressWarnings("ReferenceEquality")
    final boolean offer(MemorySegment source, long offset, int length, int messages) {
        FrameRing frames = ring;
        if (frames == null) {
            return false;
        }
        ProgressQueue entered = queue;
        OperationQueue counted = sends;
        Ownership ownership = entered.enterBriefly(known);
        try {
            if (ownership != known && ownership != null) {
                known = ownership;
            }
            boolean sent = takesFrame(length)
                    && lifecycle.phase() == EndpointPhase.OPEN
                    && counted.isClear()
                    && frames.offer(source, offset, length, messages * length);
            if (sent) {
                counted.countMessages(messages, length);
            }
            return sent;
        } catch (BadBufferException _) {
            return false;
        } finally {
            entered.exitBriefly(ownership);
        }
    }
}
