package weft.provider.support;

import java.util.ArrayDeque;
import weft.fabric.CompletionKind;
import weft.fabric.Completions;
import weft.fabric.FabricException;

/** Completions that wait to be polled. It starts small and grows to what its queue's capacity lets in. */
final class CompletionRing implements CompletionSink {
    private static final CompletionKind[] KINDS = CompletionKind.values();
    private static final int WORDS = 4;

    private final ArrayDeque<FabricException> failures = new ArrayDeque<>(1);
    private long[] words = new long[2 * WORDS];
    private int head;
    private int tail;

    boolean isEmpty() {
        return head == tail;
    }

    @Override
    public void add(CompletionKind kind, long context, int length, long value, long source) {
        if (tail - head == words.length) {
            grow();
        }
        long[] ring = words;
        int at = tail & (ring.length - 1);
        ring[at + 3] = source;
        ring[at] = context;
        ring[at + 1] = (long) kind.ordinal() << Integer.SIZE | length;
        ring[at + 2] = value;
        tail += WORDS;
    }

    @Override
    public void addFailure(long context, long source, FabricException failure) {
        failures.add(failure);
        add(CompletionKind.FAILED, context, 0, 0, source);
    }

    /** Moves as many as fit into an empty batch, and returns their count. */
    int moveTo(Completions batch) {
        long[] ring = words;
        int count = Math.min((tail - head) / WORDS, batch.capacity());
        for (int i = 0; i < count; i++) {
            int at = head & (ring.length - 1);
            CompletionKind kind = KINDS[(int) (ring[at + 1] >>> Integer.SIZE)];
            if (kind == CompletionKind.FAILED) {
                batch.addFailure(ring[at], ring[at + 3], failures.remove());
            } else {
                batch.add(kind, ring[at], (int) ring[at + 1], ring[at + 2], ring[at + 3]);
            }
            head += WORDS;
        }
        return count;
    }

    private void grow() {
        long[] larger = new long[words.length * 2];
        for (int i = 0; i < words.length; i++) {
            larger[i] = words[(head + i) & (words.length - 1)];
        }
        head = 0;
        tail = words.length;
        words = larger;
    }
}
