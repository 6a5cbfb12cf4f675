package weft.device.tcp;

import weft.device.Post;

/**
 * Keeps a sender without credits from filling its peer's backlog, behind which the answers to the peer's own operations
 * would be stuck. It counts the bytes that have been issued and not confirmed while any message might lack a receive.
 */
final class Allowance {
    // The rest of the backlog is for the headers of split frames, and for fences.
    private static final int BYTES = FrameReader.MAX_BACKLOG / 4 * 3;
    private static final int PER_OPERATION = 256;

    private final SendQueue sends;
    private boolean enforced;
    private long issuedBytes;
    private long lastMessage = -1;

    Allowance(SendQueue sends) {
        this.sends = sends;
    }

    void enforce() {
        enforced = true;
    }

    /** Whether a send is so large that it must have its receive before it leaves. */
    boolean needsReceiveFirst(Operation operation) {
        return enforced && operation.kind == Operation.Kind.SEND && operation.length > BYTES - PER_OPERATION;
    }

    /** Whether the next operation may begin. If not, it may once enough has been confirmed. */
    boolean admits(Operation operation) {
        if (!enforced || sends.done() == sends.issued() || (lastMessage < sends.done() && !isMessage(operation))) {
            return true;
        }
        long unconfirmed = issuedBytes - sends.get(sends.done()).bytesBefore;
        return unconfirmed + (needsReceiveFirst(operation) ? PER_OPERATION : cost(operation)) <= BYTES;
    }

    /** Called just before the queue counts it as issued. */
    void onIssued(Operation operation) {
        operation.bytesBefore = issuedBytes;
        if (!needsReceiveFirst(operation)) {
            issuedBytes += cost(operation);
            lastMessage = isMessage(operation) ? sends.issued() : lastMessage;
        }
    }

    private static boolean isMessage(Operation operation) {
        return operation.kind == Operation.Kind.SEND || operation.has(Post.IMMEDIATE);
    }

    private static long cost(Operation operation) {
        return PER_OPERATION + (operation.fetches() ? 0L : operation.length);
    }
}
