package weft.provider.support.progress;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import weft.fabric.Completions;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** Every operation completes once, in order, whatever is done to its queue. */
class OperationQueueTest {
    enum Step {
        ADD,
        ADD_TWO,
        START,
        COMPLETE,
        POLL,
        SEAL,
        FINISH
    }

    @Property(seed = "1", tries = 300)
    void completeOnceAndInOrder(@ForAll @Size(max = 80) List<Step> steps) {
        PendingCompletions ring = new PendingCompletions();
        OperationQueue operations = new OperationQueue(ring, 9, 20);
        FabricException refusal = new FabricException(Reason.CLOSED, "closed");
        List<Long> completed = new ArrayList<>();
        long added = 0;
        long sealedAt = Long.MAX_VALUE;
        for (Step step : steps) {
            switch (step) {
                case ADD, ADD_TWO -> {
                    for (int i = 0; i <= step.ordinal() && !operations.isFull(); i++) {
                        operations.add(Operation.Type.SEND, MemorySegment.NULL, 0, 0, added++);
                    }
                }
                case START -> {
                    if (operations.next() != null) {
                        operations.start();
                    }
                }
                case COMPLETE -> {
                    if (!operations.isEmpty()) {
                        assertThat(operations.head().context).isLessThan(sealedAt);
                        operations.complete();
                    }
                }
                case POLL -> poll(ring, completed);
                case SEAL -> operations.seal(refusal);
                case FINISH -> operations.finish(null);
            }
            sealedAt = operations.isSealed() ? Math.min(sealedAt, added) : sealedAt;
        }
        operations.finish(refusal);
        while (!ring.isEmpty()) {
            poll(ring, completed);
        }
        assertThat(completed).hasSize((int) added).doesNotHaveDuplicates().isSorted();
    }

    @Example
    void aCompletedOperationLetsGoOfItsBuffer() {
        OperationQueue operations = new OperationQueue(new PendingCompletions(), 9, 20);
        Operation done = operations.add(Operation.Type.SEND, MemorySegment.ofArray(new byte[1]), 0, 1, 0);
        operations.complete();
        assertThat(done.segment).isEqualTo(MemorySegment.NULL);

        Operation failed = operations.add(Operation.Type.SEND, MemorySegment.ofArray(new byte[1]), 0, 1, 0);
        operations.fail(new FabricException(Reason.CLOSED, "closed"));
        assertThat(failed.segment).isEqualTo(MemorySegment.NULL);
    }

    private static void poll(PendingCompletions ring, List<Long> completed) {
        Completions batch = Completions.withCapacity(3);
        for (int i = 0, count = ring.moveTo(batch); i < count; i++) {
            completed.add(batch.context(i));
        }
    }
}
