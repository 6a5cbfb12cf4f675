package weft.provider.support.progress;

import weft.fabric.MessageHandler;

/** An endpoint's messages that wait for a {@link MessageHandler}. Guarded by the queue's lock. */
public abstract class MessageSource {
    boolean listed;

    /** Whether a message or the end can be delivered now. If not, the source lists itself when that changes. */
    protected abstract boolean isReady();

    /** Whether a message lies in a frame ring, even if the device has not announced it yet. It changes nothing. */
    protected abstract boolean hasFrame();

    /** Makes up to {@code limit} calls of the handler, and returns their count. The source lists itself if it has more. */
    protected abstract int deliver(MessageHandler handler, int limit);
}
