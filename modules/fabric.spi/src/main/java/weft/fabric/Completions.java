package weft.fabric;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A reusable batch of completions, owned by the thread that polls with it. */
public final class Completions {
    private static final CompletionKind[] KINDS = CompletionKind.values();
    private static final int WORDS = 4;

    // Primitives in one array: storing references would cost the collector's write barrier.
    private final long[] words;
    private final @Nullable FabricException[] failures;
    private int size;
    private boolean anyFailure;

    private Completions(int capacity) {
        words = new long[Math.multiplyExact(capacity, WORDS)];
        failures = new FabricException[capacity];
    }

    /** Creates a batch for up to {@code capacity} completions a poll. */
    public static Completions withCapacity(int capacity) {
        if (capacity < 1) {
            throw new IllegalArgumentException("a batch needs room for a completion, not " + capacity);
        }
        return new Completions(capacity);
    }

    /** How many completions the batch can hold. */
    public int capacity() {
        return failures.length;
    }

    /** How many completions the batch holds. */
    public int size() {
        return size;
    }

    /** The number that the operation was posted with. */
    public long context(int index) {
        return word(index, 0);
    }

    /** How the operation ended. */
    public CompletionKind kind(int index) {
        return KINDS[(int) (word(index, 1) >>> Integer.SIZE)];
    }

    /** How many bytes the operation moved. */
    public int length(int index) {
        return (int) word(index, 1);
    }

    /** The value of a notification, sign-extended, or the word that an atomic operation found. */
    public long value(int index) {
        return word(index, 2);
    }

    /** The id of the operation's endpoint; for a received datagram, that of its sender, or -1 if that is unknown. */
    public long source(int index) {
        return word(index, 3);
    }

    /**
     * Why the operation failed.
     *
     * @throws IllegalStateException if the operation did not fail
     */
    public FabricException failure(int index) {
        FabricException failure = failures[index];
        if (kind(index) != CompletionKind.FAILED || failure == null) {
            throw new IllegalStateException("completion " + index + " is " + kind(index) + ", not a failure");
        }
        return failure;
    }

    /** Empties the batch. For providers. */
    public void clear() {
        size = 0;
        anyFailure = false;
    }

    /** Replaces the contents with {@code count} completions of a batch, which may be this one. For providers. */
    public void copyFrom(Completions source, int from, int count) {
        Objects.checkFromIndexSize(from, count, source.size);
        System.arraycopy(source.words, from * WORDS, words, 0, count * WORDS);
        if (source.anyFailure) {
            System.arraycopy(source.failures, from, failures, 0, count);
        }
        anyFailure = source.anyFailure;
        size = count;
    }

    /** Appends a success. For providers. */
    public void add(CompletionKind kind, long context, int length, long value, long source) {
        int at = size * WORDS;
        words[at + 3] = source;
        words[at] = context;
        words[at + 1] = (long) kind.ordinal() << Integer.SIZE | length;
        words[at + 2] = value;
        size++;
    }

    /** Appends a failure. For providers. */
    public void addFailure(long context, long source, FabricException failure) {
        failures[size] = failure;
        anyFailure = true;
        add(CompletionKind.FAILED, context, 0, 0, source);
    }

    private long word(int index, int field) {
        return words[Objects.checkIndex(index, size) * WORDS + field];
    }
}
