package weft.provider.mpxy.wire;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.List;
import weft.device.Status;

/**
 * The memory that a queue pair shares with the daemon: a word for each side to say that it sleeps, and the rings of
 * sends, receives and completions.
 *
 * <p>A sleeper sets its word, fences and looks once more. A waker publishes, fences and takes the word.
 */
public record MixRings(MemorySegment memory, int sendDepth, int receiveDepth) {
    public static final long DAEMON_WORD = 0;
    public static final long CLIENT_WORD = 128;
    public static final int AWAKE = 0;
    public static final int WANTS_DOORBELL = 1;
    public static final int WANTS_FUTEX = 2;

    // The fields of a post, which is laid out like a SEND or RECV on the operation channel.
    public static final int KEY = 8;
    public static final int PAIR = 16;
    public static final int LENGTH = 20;
    public static final int WORK_ID = 24;
    public static final int OPCODE = 36;
    public static final int SEND_FLAGS = 40;
    public static final int IMMEDIATE = 44;
    public static final int REMOTE_ADDRESS = 48;
    public static final int REMOTE_KEY = 56;
    public static final int OFFSET = 64;
    public static final int PAYLOAD = 144;

    // Verbs' opcodes and flag.
    public static final int WRITE = 0;
    public static final int WRITE_WITH_IMMEDIATE = 1;
    public static final int SEND = 2;
    public static final int SEND_WITH_IMMEDIATE = 3;
    public static final int READ = 4;
    public static final int SIGNALLED = 2;

    /** A slot of the receive ring is short, and has its offset here. */
    public static final int RECEIVE_OFFSET = 32;

    // A completion has its kind and status here, its immediate data in place of the key, a length and a work id.
    public static final int KIND = 0;
    public static final int STATUS = 1;

    // The kinds of completion.
    public static final int SENT = 1;
    public static final int SEND_FAILED = 2;
    public static final int RECEIVED = 3;
    public static final int RECEIVED_WITH_IMMEDIATE = 4;
    public static final int WRITTEN_WITH_IMMEDIATE = 5;
    public static final int RECEIVE_FAILED = 6;
    public static final int BROKEN = 7;

    /** A completion's status is an index into this list. */
    public static final List<Status> STATUSES = List.of(
            Status.FLUSHED,
            Status.LOCAL_LENGTH,
            Status.LOCAL_PROTECTION,
            Status.REMOTE_ACCESS,
            Status.REMOTE_INVALID,
            Status.RECEIVER_NOT_READY,
            Status.PEER_GONE,
            Status.PROTOCOL,
            Status.DEVICE_FAILED);

    private static final VarHandle WORD = JAVA_INT.varHandle();
    private static final long SENDS_AT = 256;
    private static final int RECEIVE_BYTES = 64;
    private static final int COMPLETION_BYTES = 32;

    /** How much memory rings of these depths need. */
    public static long bytes(int sendDepth, int receiveDepth) {
        return SENDS_AT
                + (long) sendDepth * (Mix.LARGEST_REQUEST + COMPLETION_BYTES)
                + (long) receiveDepth * (RECEIVE_BYTES + COMPLETION_BYTES)
                + COMPLETION_BYTES;
    }

    /** A cursor at the start of the send ring. */
    public MixRing sends() {
        return new MixRing(memory, SENDS_AT, sendDepth, Mix.LARGEST_REQUEST);
    }

    /** A cursor at the start of the receive ring. */
    public MixRing receives() {
        return new MixRing(memory, receivesAt(), receiveDepth, RECEIVE_BYTES);
    }

    /** A cursor at the start of the completion ring, which has room for every post and for a queue pair error. */
    public MixRing completions() {
        long at = receivesAt() + (long) receiveDepth * RECEIVE_BYTES;
        return new MixRing(memory, at, sendDepth + receiveDepth + 1, COMPLETION_BYTES);
    }

    private long receivesAt() {
        return SENDS_AT + (long) sendDepth * Mix.LARGEST_REQUEST;
    }

    /** Publishes how this side wants to be woken, and then fences unless that is {@link #AWAKE}. */
    public void ask(long word, int how) {
        WORD.setRelease(memory, word, how);
        if (how != AWAKE) {
            VarHandle.fullFence();
        }
    }

    /** Changes a word if it is as expected. */
    public boolean replace(long word, int expected, int how) {
        return WORD.compareAndSet(memory, word, expected, how);
    }

    /** After publishing, returns how the other side wants to be woken. Each request is returned once. */
    public int takeRequest(long word) {
        VarHandle.fullFence();
        return (int) WORD.getAcquire(memory, word) == AWAKE ? AWAKE : (int) WORD.getAndSet(memory, word, AWAKE);
    }
}
