package weft.provider.support.progress;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import weft.fabric.MessageHandler;

/** The endpoints of one queue that have messages for a handler, in the order of their turns. Guarded by its lock. */
public final class ReadySources {
    private final ArrayDeque<MessageSource> waiting = new ArrayDeque<>(0);

    // The first source stays in this field between its turns, which spares a lone source the collector's write barrier.
    private @Nullable MessageSource first;
    private boolean firstIsReady;
    private int size;
    private boolean delivering;

    /** Lists a source if it has something to deliver. */
    @SuppressWarnings("ReferenceEquality")
    public void add(MessageSource source) {
        if (source.listed || !source.isReady()) {
            return;
        }
        source.listed = true;
        if (size++ != 0) {
            waiting.add(source);
            return;
        }
        if (first != source) {
            first = source;
        }
        firstIsReady = true;
    }

    /** Forgets a source whose endpoint has been closed. */
    public void remove(MessageSource source) {
        if (source.equals(first)) {
            first = null;
            firstIsReady = false;
        }
        if (source.listed) {
            waiting.remove(source);
            size--;
        }
        source.listed = false;
    }

    /** Whether any source is ready. The last one that was is asked directly, which is far shorter than a poll. */
    boolean hasReady() {
        if (size == 0 && first != null && first.hasFrame()) {
            first.listed = true;
            firstIsReady = true;
            size = 1;
        }
        return size != 0;
    }

    /** Throws inside a handler, which holds the lock and a message. */
    void requireOutsideHandler() {
        if (delivering) {
            throw new IllegalStateException("a message handler cannot poll or wait on its own queue");
        }
    }

    /** Delivers up to {@code limit} messages. A source that reaches the limit goes to the back. */
    int deliver(MessageHandler handler, int limit) {
        int count = 0;
        delivering = true;
        try {
            while (count < limit && size != 0) {
                MessageSource source = firstIsReady && first != null ? first : waiting.remove();
                firstIsReady = false;
                source.listed = false;
                size--;
                count += source.deliver(handler, limit - count);
            }
            return count;
        } finally {
            delivering = false;
        }
    }
}
