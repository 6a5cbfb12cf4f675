package weft.conformance.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import weft.fabric.CompletionKind;
import weft.fabric.Completions;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** A posted operation and, in time, its completion. */
public final class Op {
    private final FabricRig rig;
    private final Queue<Op> line;
    private @Nullable Outcome outcome;

    public record Outcome(
            CompletionKind kind,
            int length,
            long value,
            long source,
            @Nullable FabricException failure) {}

    Op(FabricRig rig, Queue<Op> line) {
        this.rig = rig;
        this.line = line;
        line.add(this);
    }

    void complete(Completions batch, int i) {
        CompletionKind kind = batch.kind(i);
        FabricException failure = kind == CompletionKind.FAILED ? batch.failure(i) : null;
        outcome = new Outcome(kind, batch.length(i), batch.value(i), batch.source(i), failure);
        if (!line.remove().equals(this)) {
            throw new AssertionError(outcome + " overtook an operation that was posted earlier");
        }
    }

    public boolean done() {
        return outcome != null;
    }

    public Outcome await() throws IOException {
        rig.await("a completion", this::done);
        return Objects.requireNonNull(outcome);
    }

    public Outcome expect(CompletionKind kind) throws IOException {
        Outcome actual = await();
        if (actual.kind() != kind) {
            throw new AssertionError("expected " + kind + " but got " + actual, actual.failure());
        }
        return actual;
    }

    public Outcome expect(CompletionKind kind, int length) throws IOException {
        assertThat(expect(kind).length()).as("the length of a %s", kind).isEqualTo(length);
        return await();
    }

    /** Expects data, and returns its length. */
    public int received() throws IOException {
        return expect(CompletionKind.RECEIVED).length();
    }

    public void expectFailure(Reason... reasons) throws IOException {
        FabricRig.checkFailure(expect(CompletionKind.FAILED).failure(), reasons);
    }
}
