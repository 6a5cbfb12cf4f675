package weft.device.shm.reliable;

import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.device.internal.KeyedMemory;
import weft.device.shm.memory.RegionTable;
import weft.device.shm.memory.ShmRegion;
import weft.device.shm.queue.ShmReceiveQueue;
import weft.device.shm.ring.RingEntry;
import weft.device.shm.ring.RingMemory;
import weft.device.shm.ring.RingReader;
import weft.device.shm.ring.RingWriter;
import weft.device.shm.ring.ShmChannel;
import weft.device.shm.ring.ShmCopies;

/**
 * The receiving side of a reliable pair. It performs the requests in the ring, trusting none of their fields. Not
 * thread-safe.
 */
final class ShmResponder {
    private static final int ENTRIES_PER_POLL = 32;

    private final ShmReliablePair pair;
    private final RegionTable regions;
    private final WorkHandler handler;
    private final ShmReceiveQueue receives;
    private final RegionGrants grants;
    private final ShmChannel channel;
    private final RingReader requests;
    private final RingWriter responses;

    /** The bytes of the current operation that are done. */
    private int progress;

    /** The size of the response that waits for room in the ring, or 0. */
    private int blockedPiece;

    private boolean responded;
    private boolean lacksReceive;

    ShmResponder(ShmReliablePair pair, RingReader requests, ShmChannel channel, RegionGrants grants) {
        this.requests = requests;
        this.pair = pair;
        this.channel = channel;
        this.grants = grants;
        regions = pair.regions;
        handler = pair.handler;
        receives = pair.receives;
        responses = new RingWriter(channel.responsesOut());
    }

    boolean hasWork() {
        if (lacksReceive) {
            return receives.hasAny() || receives.isOverdue();
        }
        return blockedPiece != 0 ? responses.hasRoom(blockedPiece) : requests.hasEntry();
    }

    boolean isWaiting() {
        return blockedPiece != 0;
    }

    /** Performs a batch of requests, of which there must be at least one. Stops early if a handler ends the pair. */
    int poll() {
        int done = 0;
        while (step()) {
            if (++done == ENTRIES_PER_POLL || !pair.isReady() || !requests.hasEntry()) {
                break;
            }
        }
        channel.countEvent();
        if (done > 0 && (requests.publishIfDue() || responded)) {
            responded = false;
            pair.wakePeer(ShmChannel.WAITING);
        }
        return pair.isReady() ? done : done + 1;
    }

    private boolean step() {
        long shape = requests.word(RingEntry.SHAPE);
        int control = RingEntry.control(shape);
        int piece = RingEntry.piece(shape);
        int length = RingEntry.length(shape);
        if (piece > RingEntry.LONGEST_PIECE || length < progress || length > RingEntry.LONGEST_MESSAGE) {
            return refuse(Status.PROTOCOL, "an entry in shared memory has an impossible length");
        }
        int kind = control & RingEntry.KIND;
        if (kind == RingEntry.WRITE) {
            return write(control, piece, length);
        }
        return kind == RingEntry.SEND ? send(control, piece, length) : stepRarely(kind, control, piece, length);
    }

    private boolean stepRarely(int kind, int control, int piece, int length) {
        return switch (kind) {
            case RingEntry.WRITTEN -> {
                if (!findReceive(control)) {
                    yield false;
                }
                int immediate = (int) (requests.word(RingEntry.KEY) >>> 32);
                requests.consume(control, piece);
                handler.onImmediate(receives.take(), length, immediate, true);
                yield true;
            }
            case RingEntry.READ -> read(control, piece, length);
            case RingEntry.FETCH_ADD, RingEntry.COMPARE_SWAP -> atomic(kind, control, piece);
            case RingEntry.CONFIRM_ONLY -> {
                requests.consume(control, piece);
                yield true;
            }
            default -> refuse(Status.PROTOCOL, "an entry in shared memory is of an unknown kind");
        };
    }

    private boolean send(int control, int piece, int length) {
        if (piece > length - progress) {
            return refuse(Status.PROTOCOL, "a send has more bytes than it announced");
        }
        if (!findReceive(control)) {
            return false;
        }
        Status failure = receives.fill(requests.payload(piece), piece, progress, length);
        if (failure != null) {
            pair.failReceive(failure);
            return false;
        }
        int immediate = (int) (requests.word(RingEntry.KEY) >>> 32);
        if (!finishes(control, piece, length)) {
            return true;
        }
        if ((control & RingEntry.IMMEDIATE) != 0) {
            handler.onImmediate(receives.take(), length, immediate, false);
        } else {
            handler.onReceived(receives.take(), length);
        }
        return true;
    }

    private boolean write(int control, int piece, int length) {
        if (piece > length - progress) {
            return refuse(Status.PROTOCOL, "a write has more bytes than it announced");
        }
        boolean announced = (control & RingEntry.IMMEDIATE) != 0;
        if (announced && !findReceive(control)) {
            return false;
        }
        long keys = requests.word(RingEntry.KEY);
        if (length > 0) {
            long address = requests.word(RingEntry.ADDRESS);
            ShmRegion region = findRegion((int) keys, KeyedMemory.WRITE, address, length, control);
            if (region == null) {
                return false;
            }
            try {
                region.pin();
                long to = address - region.address + progress;
                ShmCopies.placeInBuffer(RingMemory.ALL, requests.payload(piece), region.memory, to, piece, announced);
            } catch (BadBufferException _) {
                return refuseFreedMemory();
            } finally {
                region.unpin();
            }
        }
        // A plain write has no reply, and the writer may be delaying a direct access until this write is confirmed.
        if (finishes(announced ? control : control | RingEntry.CONFIRM, piece, length) && announced) {
            handler.onImmediate(receives.take(), length, (int) (keys >>> 32), true);
        }
        return true;
    }

    /** Sends one piece of a read's response. The request stays in the ring until the last piece is sent. */
    private boolean read(int control, int requestPiece, int length) {
        int piece = Math.min(length - progress, ShmRequester.PIECE);
        if (piece > 0) {
            long address = requests.word(RingEntry.ADDRESS);
            ShmRegion region =
                    findRegion((int) requests.word(RingEntry.KEY), KeyedMemory.READ, address, length, control);
            if (region == null || !findRoom(piece)) {
                return false;
            }
            try {
                region.pin();
                responses.put(region.memory, address - region.address + progress, piece);
            } catch (BadBufferException _) {
                return refuseFreedMemory();
            } finally {
                region.unpin();
            }
            respond(piece);
        }
        progress += piece;
        if (progress == length) {
            progress = 0;
            requests.consume(control, requestPiece);
        }
        return true;
    }

    private boolean atomic(int kind, int control, int piece) {
        long address = requests.word(RingEntry.ADDRESS);
        if (address % Long.BYTES != 0) {
            return refuse(Status.REMOTE_INVALID, "the peer asked for an atomic on a misaligned word");
        }
        ShmRegion region =
                findRegion((int) requests.word(RingEntry.KEY), KeyedMemory.ATOMIC, address, Long.BYTES, control);
        if (region == null || !findRoom(Long.BYTES)) {
            return false;
        }
        try {
            region.pin();
            long operand = requests.word(RingEntry.HEADER);
            long replacement = requests.word(RingEntry.HEADER + Long.BYTES);
            responses.putWords(
                    ShmCopies.atomicInBuffer(kind, region.memory, address - region.address, operand, replacement), 0);
        } catch (BadBufferException _) {
            return refuseFreedMemory();
        } finally {
            region.unpin();
        }
        respond(Long.BYTES);
        requests.consume(control, piece);
        return true;
    }

    private void respond(int piece) {
        responses.publish(RingEntry.RESPONSE | RingEntry.CONFIRM, piece, piece, 0, 0, 0);
        responded = true;
    }

    private boolean finishes(int control, int piece, int length) {
        requests.consume(control, piece);
        boolean last = progress + piece == length;
        progress = last ? 0 : progress + piece;
        return last;
    }

    private boolean findRoom(int piece) {
        blockedPiece = responses.hasRoom(piece) ? 0 : piece;
        return blockedPiece == 0;
    }

    private boolean findReceive(int control) {
        if (!receives.findOne()) {
            lacksReceive = true;
            if (!receives.await(pair, RingEntry.retries(control))) {
                refuse(Status.RECEIVER_NOT_READY, "the peer gave up waiting for a receive to be posted");
            }
            return false;
        }
        if (lacksReceive) {
            lacksReceive = false;
            receives.stopWaiting();
        }
        return true;
    }

    private @Nullable ShmRegion findRegion(int key, int right, long address, int length, int control) {
        ShmRegion region = regions.find(key);
        if (region == null || !region.allows(right, address, length)) {
            refuse(Status.REMOTE_ACCESS, "the peer named memory with a wrong key, range or right");
            return null;
        }
        if ((control & RingEntry.CONFIRM) != 0 && region.isGrantable()) {
            grants.grant(region);
        }
        return region;
    }

    private boolean refuseFreedMemory() {
        return refuse(Status.REMOTE_ACCESS, "the peer named registered memory that has been freed or truncated");
    }

    private boolean refuse(Status status, String detail) {
        pair.refuse(status, detail);
        return false;
    }
}
