package weft.device.tcp.stream;

import java.lang.foreign.MemorySegment;
import weft.device.PathOptions;
import weft.device.Status;
import weft.device.internal.KeyedMemory;
import weft.device.tcp.memory.TcpRegion;
import weft.device.tcp.memory.TcpRegionTable;
import weft.device.tcp.wire.Iwarp;
import weft.device.tcp.wire.TcpPairError;
import weft.device.tcp.wire.Termination;

/** Checks each frame's header and acts on it. A frame is {@linkplain #begin begun}, placed, and then {@link #end}ed. */
final class FrameDispatcher {
    private final TcpRegionTable regions;
    private final ReceiveMatcher arrivals;
    private final IwarpRequester requester;
    private final IwarpResponder responder;
    private final Placement placement;
    private final IwarpCredit window;

    private int opcode;
    private boolean last;
    private boolean note;
    private int writing;
    private int written;
    private int delivered;
    private int probes;
    private long traffic;
    private int peerRetries = PathOptions.FOR_EVER;

    FrameDispatcher(
            TcpRegionTable regions,
            ReceiveMatcher arrivals,
            IwarpRequester requester,
            IwarpResponder responder,
            Placement placement,
            IwarpCredit window) {
        this.regions = regions;
        this.arrivals = arrivals;
        this.requester = requester;
        this.responder = responder;
        this.placement = placement;
        this.window = window;
    }

    /** How many of the peer's sends, writes and immediate messages have taken effect. */
    int delivered() {
        return delivered;
    }

    /** How often the peer has asked for the {@link #delivered} count. */
    int probes() {
        return probes;
    }

    /** A counter that grows with every frame except notes and fences. */
    long traffic() {
        return traffic;
    }

    /** How often the peer wants a message tried again when no receive is posted. */
    int peerRetries() {
        return peerRetries;
    }

    /** Whether a frame may be begun before all of it has arrived. A Send of 4 bytes may stand for immediate data. */
    static boolean mayBePlacedAsItComes(int control, int length) {
        return carriesData(control) && length > Integer.BYTES;
    }

    /** Whether the frame has a payload to place. Other frames are handled whole. */
    private static boolean carriesData(int control) {
        int opcode = control & Iwarp.OPCODE_MASK;
        return opcode == Iwarp.WRITE || opcode == Iwarp.READ_RESPONSE || isSend(opcode);
    }

    /** Whether a whole frame is one of the peer's requests, which take effect in order, and not a response. */
    static boolean isRequest(MemorySegment frame, long at, int control, int length) {
        return switch (control & Iwarp.OPCODE_MASK) {
            case Iwarp.READ_RESPONSE, Iwarp.ATOMIC_RESPONSE, Iwarp.TERMINATE -> false;
            case Iwarp.WRITE ->
                length > 0
                        || frame.get(Iwarp.I32, at + Iwarp.STAG) != Iwarp.NOTE_STAG
                        || frame.get(Iwarp.I32, at + Iwarp.TAGGED_OFFSET) == Iwarp.NOTE_IMMEDIATE;
            default -> true;
        };
    }

    boolean lacksReceive(int control) {
        int code = control & Iwarp.OPCODE_MASK;
        return (isSend(code) || code == Iwarp.IMMEDIATE || code == Iwarp.IMMEDIATE_SOLICITED) && !arrivals.canTake();
    }

    private static boolean isSend(int opcode) {
        return opcode == Iwarp.SEND || opcode == Iwarp.SEND_SOLICITED;
    }

    /** Returns the size of the frame's header, after checking all that its first four bytes can show. */
    static int headerSize(int control, int end) throws TcpPairError {
        if ((control & Iwarp.VERSION_MASK) != Iwarp.VERSIONS) {
            throw Termination.VERSION.found();
        }
        int opcode = control & Iwarp.OPCODE_MASK;
        boolean tagged = (control & Iwarp.TAGGED) != 0;
        if (tagged != (opcode == Iwarp.WRITE || opcode == Iwarp.READ_RESPONSE)) {
            throw Termination.OPCODE.found();
        }
        int header = tagged ? Iwarp.TAGGED_HEADER : Iwarp.UNTAGGED_HEADER;
        int body = end - header;
        boolean fits = switch (opcode) {
            case Iwarp.WRITE, Iwarp.READ_RESPONSE, Iwarp.SEND, Iwarp.SEND_SOLICITED -> body >= 0;
            case Iwarp.READ_REQUEST -> body == Iwarp.READ_REQUEST_BODY;
            case Iwarp.IMMEDIATE, Iwarp.IMMEDIATE_SOLICITED -> body == Iwarp.IMMEDIATE_BODY;
            case Iwarp.ATOMIC_REQUEST -> body == Iwarp.ATOMIC_REQUEST_BODY;
            case Iwarp.ATOMIC_RESPONSE -> body == Iwarp.ATOMIC_RESPONSE_BODY;
            case Iwarp.TERMINATE -> body >= Integer.BYTES;
            default -> throw Termination.OPCODE.found();
        };
        if (!fits || (!carriesData(control) && (control & Iwarp.LAST) == 0)) {
            throw Termination.MALFORMED.found();
        }
        return header;
    }

    /** Acts on a frame that has passed {@link #headerSize}, and has {@code length} bytes after its header. */
    void begin(MemorySegment frame, long at, int control, int length) throws TcpPairError {
        opcode = control & Iwarp.OPCODE_MASK;
        last = (control & Iwarp.LAST) != 0;
        window.onFrameHeard();
        if ((control & Iwarp.TAGGED) == 0) {
            beginUntagged(frame, at, length);
            return;
        }
        int stag = frame.get(Iwarp.I32, at + Iwarp.STAG);
        long offset = frame.get(Iwarp.I64, at + Iwarp.TAGGED_OFFSET);
        if (opcode == Iwarp.READ_RESPONSE) {
            traffic += length;
            requester.beginReadResponse(stag, offset, length, last, placement);
            return;
        }
        note = length == 0 && stag == Iwarp.NOTE_STAG;
        if (note) {
            onNote((int) (offset >> 32), (int) offset);
            return;
        }
        traffic++;
        window.onTaken(length);
        if (length > 0) {
            TcpRegion region = regions.find(stag, offset, length, KeyedMemory.WRITE);
            placement.into(region.segment(), offset - region.address(), length, region);
            writing = (int) Math.min((long) writing + length, Integer.MAX_VALUE);
        }
    }

    private void onNote(int kind, int value) {
        switch (kind) {
            case Iwarp.NOTE_HELLO -> {
                peerRetries = Math.clamp(value, 0, PathOptions.FOR_EVER);
                window.onHello();
            }
            case Iwarp.NOTE_CREDIT -> window.onCredit(value);
            case Iwarp.NOTE_IMMEDIATE -> arrivals.announceImmediate(value);
            case Iwarp.NOTE_DELIVERED -> requester.onDelivered(value);
            case Iwarp.NOTE_PROBE -> {
                requester.onDelivered(value);
                probes++;
            }
            default -> {} // Left for later versions.
        }
    }

    private void beginUntagged(MemorySegment frame, long at, int length) throws TcpPairError {
        int queue = switch (opcode) {
            case Iwarp.READ_REQUEST, Iwarp.ATOMIC_REQUEST -> Iwarp.REQUEST_QUEUE;
            case Iwarp.ATOMIC_RESPONSE -> Iwarp.ATOMIC_RESPONSE_QUEUE;
            case Iwarp.TERMINATE -> Iwarp.TERMINATE_QUEUE;
            default -> Iwarp.SEND_QUEUE;
        };
        if (frame.get(Iwarp.I32, at + Iwarp.QUEUE) != queue) {
            throw Termination.QUEUE.found();
        }
        int sequence = frame.get(Iwarp.I32, at + Iwarp.SEQUENCE);
        int offset = frame.get(Iwarp.I32, at + Iwarp.MESSAGE_OFFSET);
        if (offset != 0 && !isSend(opcode)) {
            throw Termination.OFFSET.found();
        }
        traffic += opcode == Iwarp.READ_REQUEST ? 0 : 1;
        long body = at + Iwarp.UNTAGGED_HEADER;
        switch (opcode) {
            case Iwarp.SEND, Iwarp.SEND_SOLICITED -> {
                if (last && length == Integer.BYTES && window.isPeerForeign() && arrivals.nextIsEmpty()) {
                    // A foreign peer has no Immediate Data, and follows its write with a Send of the value.
                    opcode = Iwarp.IMMEDIATE;
                    onImmediate(sequence, Iwarp.inHostOrder(frame.get(Iwarp.I32, body)), written);
                    return;
                }
                arrivals.beginSend(sequence, offset, length, placement);
                window.onTaken(length);
            }
            case Iwarp.READ_REQUEST -> responder.onReadRequest(sequence, frame, body);
            case Iwarp.ATOMIC_REQUEST -> responder.onAtomicRequest(sequence, frame, body);
            case Iwarp.ATOMIC_RESPONSE ->
                requester.onAtomicResponse(sequence, frame.get(Iwarp.I32, body), frame.get(Iwarp.I64, body + 4));
            case Iwarp.TERMINATE -> throw Termination.reported(frame.get(Iwarp.U16, body));
            default -> {
                // The second half of the immediate data is 0 when no write belongs to it. The length is our own count.
                int count = frame.get(Iwarp.I32, body + 4) == 0 ? 0 : written;
                onImmediate(sequence, frame.get(Iwarp.I32, body), count);
            }
        }
    }

    private void onImmediate(int sequence, int value, int count) throws TcpPairError {
        arrivals.onImmediate(sequence, value, count);
        window.onTaken(0);
        written = 0;
        delivered++;
    }

    /** Finishes a frame whose payload has been placed. */
    void end() throws TcpPairError {
        if (!last) {
            return;
        }
        if (opcode == Iwarp.READ_RESPONSE) {
            requester.endReadResponse();
        } else if (isSend(opcode)) {
            arrivals.endSend();
            delivered++;
        } else if (opcode == Iwarp.WRITE && !note) {
            written = writing;
            writing = 0;
            delivered++;
        }
    }

    /** Returns the error for a payload whose target memory has been freed or truncated. */
    TcpPairError onTargetLost() {
        if (opcode == Iwarp.READ_RESPONSE) {
            return new TcpPairError(Status.LOCAL_PROTECTION, "it was the target of a read");
        }
        if (opcode == Iwarp.WRITE) {
            return Termination.WRITE_KEY.found();
        }
        arrivals.abandon(Status.LOCAL_PROTECTION);
        return Termination.LOCAL_FAULT.found();
    }
}
