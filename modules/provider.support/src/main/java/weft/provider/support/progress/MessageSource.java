package weft.provider.support.progress;

import weft.fabric.MessageHandler;

/** An endpoint's messages that wait for a {@link MessageHandler}. Guarded by the queue's lock. */
public abstract class MessageSource {
    boolean listed;

    /** Whether a message or the end can be delivered now. If not, the source lists itself when that changes. */
    protected abstract boolean isReady();

    /** Hands over what {@link #isReady} found. */
    protected abstract void deliverNext(MessageHandler handler);
}
