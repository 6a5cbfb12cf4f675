package weft.provider.support.reliable;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.DeviceException;
import weft.device.Limits;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.ReliablePair;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;
import weft.provider.support.ring.RingMessages;

/**
 * The send queue of {@link ReliableMessages}. Posts are numbered from 1, and an operation's {@link Operation#note} is
 * the number that it waits for. An inline send waits for none, and is signalled only now and then.
 */
final class ReliableSends {
    private static final int MOST_UNSIGNALLED = 32;

    private final ReliablePair pair;
    private final OperationQueue sends;
    private final ReliableBuffers memory;
    private final Limits limits;
    private final int inlineLimit;

    private final int signalEvery;
    // The lengths of the latest messages, by their number, for naming one that the peer refuses.
    private final int[] lengths;
    private @Nullable RingMessages ring;
    private long posted;
    private long signalled;
    private long confirmed;
    private long fenced;
    // The number of posts that use up a receive at the peer.
    private long messages;
    // The longest inline send since all posts were last confirmed.
    private int longestInline;

    ReliableSends(ReliablePair pair, OperationQueue sends, ReliableBuffers memory, Limits limits, int depth) {
        this.pair = pair;
        this.sends = sends;
        this.memory = memory;
        this.limits = limits;
        this.inlineLimit = pair.inlineLimit();

        this.signalEvery = Math.clamp(depth / 2, 1, MOST_UNSIGNALLED);
        this.lengths = new int[Integer.highestOneBit(2 * depth - 1)];
    }

    /** Sends messages and notifications as frames from now on. */
    void useRing(RingMessages messages) {
        ring = messages;
    }

    /** Posts a send that is done with its buffer at once, if the device can do that now. */
    private boolean sendInline(MemorySegment source, long offset, int length) {
        long id = posted + 1;
        boolean signal = id - signalled >= signalEvery;
        int flags = signal ? Post.INLINE | Post.SIGNALLED : Post.INLINE;
        if (!pair.send(id, source, offset, length, MemoryRegion.NO_KEY, flags, 0)) {
            return false;
        }
        posted = id;
        countMessage(length);
        longestInline = Math.max(longestInline, length);
        if (signal) {
            signalled = id;
        }
        return true;
    }

    /** Posts the waiting operations as far as there is room, and returns whether it posted any. */
    boolean postWaiting() throws DeviceException {
        long before = posted;
        for (Operation operation = sends.next(); operation != null; operation = sends.next()) {
            FabricException refusal = refusal(operation);
            if (refusal != null && sends.inFlight() == 0) {
                sends.fail(refusal);
            } else if (refusal != null || !post(operation)) {
                break;
            } else if (operation.note == 0 && sends.inFlight() == 0) {
                sends.complete();
            } else {
                sends.start();
            }
        }
        return posted != before;
    }

    private boolean post(Operation operation) throws DeviceException {
        if (ring != null) {
            // A frame would overtake the work requests in flight.
            if (operation.type == Operation.Type.SEND) {
                return sends.inFlight() == 0 && ring.send(operation);
            }
            if (operation.type == Operation.Type.WRITE_AND_NOTIFY
                    && sends.inFlight() == 0
                    && writeAndAnnounce(ring, operation)) {
                return true;
            }
        }
        if (operation.type == Operation.Type.SEND && operation.length <= inlineLimit) {
            return sendInline(operation.segment, operation.offset, operation.length);
        }
        boolean ready = isAtomic(operation)
                ? memory.stage(operation)
                : memory.prepare(operation, operation.type != Operation.Type.READ);
        if (!ready || !postSignalled(operation, posted + 1)) {
            return false;
        }
        signalled = ++posted;
        operation.note = posted;
        if (isMessage(operation)) {
            countMessage(operation.length);
        }
        return true;
    }

    /** A write that finds room for its notification first needs no completion in between. */
    private static boolean writeAndAnnounce(RingMessages ring, Operation write) {
        return ring.frames().hasRoom()
                && ring.frames()
                        .writeRemote(write.segment, write.offset, write.length, write.remoteAddress, write.remoteKey)
                && ring.announce(write.length, (int) write.operand);
    }

    private void countMessage(int length) {
        lengths[(int) messages++ & (lengths.length - 1)] = length;
    }

    /** The length of the message that follows the first {@code count}, if that is still remembered. */
    int lengthAfter(int count) {
        int later = (int) messages - count;
        return later > 0 && later <= lengths.length ? lengths[count & (lengths.length - 1)] : OversizedMessage.UNKNOWN;
    }

    private boolean postSignalled(Operation operation, long id) {
        MemorySegment local = memory.segment(operation);
        long offset = memory.offset(operation);
        int length = operation.length;
        int key = memory.key();
        long address = operation.remoteAddress;
        int remoteKey = operation.remoteKey;
        long operand = operation.operand;
        int flags = Post.SIGNALLED;
        return switch (operation.type) {
            case SEND -> pair.send(id, local, offset, length, key, flags, 0);
            case WRITE -> pair.write(id, local, offset, length, key, address, remoteKey, flags, 0);
            case WRITE_AND_NOTIFY ->
                pair.write(
                        id,
                        local,
                        offset,
                        length,
                        key,
                        address,
                        remoteKey,
                        ring == null ? flags | Post.IMMEDIATE : flags,
                        (int) operand);
            case READ -> pair.read(id, local, offset, length, key, address, remoteKey, flags);
            case FETCH_ADD -> pair.fetchAdd(id, local, offset, key, address, remoteKey, operand, flags);
            case COMPARE_AND_SWAP ->
                pair.compareAndSwap(id, local, offset, key, address, remoteKey, operation.expected, operand, flags);
            case RECEIVE -> throw new AssertionError("a receive among the sends");
        };
    }

    private @Nullable FabricException refusal(Operation operation) {
        if (operation.length > limits.message()) {
            return new FabricException(
                    Reason.MESSAGE_TOO_LONG,
                    "cannot move " + operation.length + " bytes at once: this adapter takes " + limits.message());
        }
        if (!limits.atomics() && isAtomic(operation)) {
            return new FabricException(Reason.UNAVAILABLE, "this adapter has no atomic operations");
        }
        if (!limits.immediateData() && operation.type == Operation.Type.WRITE_AND_NOTIFY) {
            return new FabricException(
                    Reason.UNAVAILABLE, "this adapter has no immediate data; follow a write with a send instead");
        }
        return null;
    }

    /** Completes everything up to a post. Returns false if a read's buffer has been freed. */
    boolean onSent(long id) {
        confirmed = id;
        if (id == posted) {
            longestInline = 0;
        }
        return completeConfirmed();
    }

    /** Completes what the device has confirmed, up to a read that is still being copied. Returns as {@link #onSent}. */
    boolean completeConfirmed() {
        try {
            while (sends.inFlight() > 0 && sends.head().note <= confirmed && completeOldest()) {}
            return true;
        } catch (BadBufferException _) {
            return false;
        }
    }

    private boolean completeOldest() {
        Operation operation = sends.head();
        if (ring != null && operation.type == Operation.Type.WRITE_AND_NOTIFY) {
            if (!ring.announce(operation.length, (int) operation.operand)) {
                return false;
            }
            sends.complete();
        } else if (isAtomic(operation)) {
            long found = memory.segment(operation).get(ValueLayout.JAVA_LONG, memory.offset(operation));
            memory.finish(operation, 0);
            sends.complete(CompletionKind.ATOMIC, Long.BYTES, found);
        } else if (memory.finish(operation, operation.type == Operation.Type.READ ? operation.length : 0)) {
            sends.complete();
        } else {
            return false;
        }
        return true;
    }

    /** Completes the messages that the peer has counted, but stops at a read or atomic, which lacks its answer. */
    void onPeerTook(int count) {
        int taken = Math.min(count - (int) messages, 0);
        for (int i = 0; i < sends.inFlight(); i++) {
            taken += isMessage(sends.get(i)) ? 1 : 0;
        }
        while (taken > 0 && sends.head().type != Operation.Type.READ && !isAtomic(sends.head())) {
            taken -= isMessage(sends.head()) ? 1 : 0;
            sends.complete();
        }
    }

    /** Posts an empty write, which needs no key or receive. Its completion confirms all earlier posts. */
    void postFence() {
        int flags = Post.SIGNALLED;
        if (pair.write(posted + 1, MemorySegment.NULL, 0, 0, MemoryRegion.NO_KEY, 0, 0, flags, 0)) {
            signalled = ++posted;
            fenced = posted;
            pair.flush();
        }
    }

    /** Returns whether a fence has shown that the peer has every post. If not, ask again after the next completion. */
    boolean confirm() {
        if (fenced != posted) {
            postFence();
        }
        return fenced == posted && confirmed == posted;
    }

    int longestUndelivered() {
        int longest = ring != null && sends.isEmpty() ? -1 : longestInline;
        for (int i = 0; i < sends.size(); i++) {
            longest = Math.max(longest, sends.get(i).type == Operation.Type.SEND ? sends.get(i).length : 0);
        }
        return longest;
    }

    long messages() {
        return messages;
    }

    void stopSlicing() {
        memory.stopSlicing();
    }

    void close() {
        memory.close();
    }

    private static boolean isAtomic(Operation operation) {
        return operation.type == Operation.Type.FETCH_ADD || operation.type == Operation.Type.COMPARE_AND_SWAP;
    }

    private static boolean isMessage(Operation operation) {
        return operation.type == Operation.Type.SEND || operation.type == Operation.Type.WRITE_AND_NOTIFY;
    }
}
