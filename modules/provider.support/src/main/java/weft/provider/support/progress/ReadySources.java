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
    private boolean delivering;

    /** Lists a source if it has something to deliver. */
    @SuppressWarnings("ReferenceEquality")
    public void add(MessageSource source) {
        if (source.listed || !source.isReady()) {
            return;
        }
        source.listed = true;
        if (!isEmpty()) {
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
        }
        source.listed = false;
    }

    boolean isEmpty() {
        return !firstIsReady && waiting.isEmpty();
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
        while (count < limit && !isEmpty()) {
            MessageSource source = firstIsReady && first != null ? first : waiting.remove();
            firstIsReady = false;
            source.listed = false;
            count += deliver(source, handler, limit - count);
        }
        return count;
    }

    private int deliver(MessageSource source, MessageHandler handler, int limit) {
        int count = 0;
        delivering = true;
        try {
            for (; count < limit && source.isReady(); count++) {
                source.deliverNext(handler);
            }
            return count;
        } finally {
            delivering = false;
            add(source);
        }
    }
}
