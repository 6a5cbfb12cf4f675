package weft.provider.support.progress;

import weft.fabric.CompletionKind;
import weft.fabric.FabricException;

/** Receives the completions of operations. */
public interface CompletionSink {
    /** Reports a success. */
    void add(CompletionKind kind, long context, int length, long value, long source);

    /** Reports a failure. */
    void addFailure(long context, long source, FabricException failure);
}
