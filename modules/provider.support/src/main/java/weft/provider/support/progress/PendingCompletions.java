package weft.provider.support.progress;

import weft.fabric.CompletionKind;
import weft.fabric.Completions;
import weft.fabric.FabricException;

/**
 * Completions that wait to be polled, kept in a batch's own form so that a poll moves them with one copy. It starts
 * small and grows to what its queue's capacity lets in.
 */
final class PendingCompletions implements CompletionSink {
    private Completions waiting = Completions.withCapacity(2);
    private int taken;

    int size() {
        return waiting.size() - taken;
    }

    boolean isEmpty() {
        return waiting.size() == 0;
    }

    @Override
    public void add(CompletionKind kind, long context, int length, long value, long source) {
        withRoom().add(kind, context, length, value, source);
    }

    @Override
    public void addFailure(long context, long source, FabricException failure) {
        withRoom().addFailure(context, source, failure);
    }

    /** Replaces a batch's contents with as many as fit, and returns their count. */
    int moveTo(Completions batch) {
        int count = Math.min(waiting.size() - taken, batch.capacity());
        batch.copyFrom(waiting, taken, count);
        taken += count;
        if (taken == waiting.size()) {
            waiting.clear();
            taken = 0;
        }
        return count;
    }

    private Completions withRoom() {
        if (waiting.size() == waiting.capacity()) {
            makeRoom();
        }
        return waiting;
    }

    private void makeRoom() {
        int left = waiting.size() - taken;
        Completions roomy = left <= taken ? waiting : Completions.withCapacity(2 * waiting.capacity());
        roomy.copyFrom(waiting, taken, left);
        waiting = roomy;
        taken = 0;
    }
}
