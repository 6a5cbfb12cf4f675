package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import weft.device.Access;
import weft.device.PathOptions;
import weft.device.Status;

/** Checks each frame's header and acts on it. A frame is {@linkplain #begin begun}, placed, and then {@link #end}ed. */
final class Dispatcher {
    private final Domain domain;
    private final Arrivals arrivals;
    private final Requester requester;
    private final Responder responder;
    private final Placement placement;
    private final Window window;

    private int opcode;
    private boolean last;
    private boolean note;
    private int writing;
    private int written;
    private int delivered;
    private int probes;
    private long traffic;
    private int peerRetries = PathOptions.FOR_EVER;

    Dispatcher(
            Domain domain,
            Arrivals arrivals,
            Requester requester,
            Responder responder,
            Placement placement,
            Window window) {
        this.domain = domain;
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

    /** How often the peer has asked for that count. */
    int probes() {
        return probes;
    }

    /** Grows with every frame but notes and fences. */
    long traffic() {
        return traffic;
    }

    /** How often the peer wants a message tried again when no receive is posted. */
    int peerRetries() {
        return peerRetries;
    }

    /** Whether the frame has a payload to place. Other frames are handled whole. */
    static boolean carriesData(int control) {
        int opcode = control & Wire.OPCODE_MASK;
        return opcode == Wire.WRITE || opcode == Wire.READ_RESPONSE || isSend(opcode);
    }

    /** Whether a whole frame belongs to the peer's operations, which take effect in order, rather than answering ours. */
    static boolean isRequest(MemorySegment frame, long at, int control, int length) {
        return switch (control & Wire.OPCODE_MASK) {
            case Wire.READ_RESPONSE, Wire.ATOMIC_RESPONSE, Wire.TERMINATE -> false;
            case Wire.WRITE ->
                length > 0
                        || frame.get(Wire.I32, at + Wire.STAG) != Wire.NOTE_STAG
                        || frame.get(Wire.I32, at + Wire.TAGGED_OFFSET) == Wire.NOTE_IMMEDIATE;
            default -> true;
        };
    }

    boolean lacksReceive(int control) {
        int code = control & Wire.OPCODE_MASK;
        return (isSend(code) || code == Wire.IMMEDIATE || code == Wire.IMMEDIATE_SOLICITED) && !arrivals.canTake();
    }

    private static boolean isSend(int opcode) {
        return opcode == Wire.SEND || opcode == Wire.SEND_SOLICITED;
    }

    /** Returns the size of the frame's header, after checking all that its first four bytes can show. */
    static int headerSize(int control, int end) throws Breakage {
        if ((control & Wire.VERSION_MASK) != Wire.VERSIONS) {
            throw Termination.VERSION.found();
        }
        int opcode = control & Wire.OPCODE_MASK;
        boolean tagged = (control & Wire.TAGGED) != 0;
        if (tagged != (opcode == Wire.WRITE || opcode == Wire.READ_RESPONSE)) {
            throw Termination.OPCODE.found();
        }
        int header = tagged ? Wire.TAGGED_HEADER : Wire.UNTAGGED_HEADER;
        int body = end - header;
        boolean fits = switch (opcode) {
            case Wire.WRITE, Wire.READ_RESPONSE, Wire.SEND, Wire.SEND_SOLICITED -> body >= 0;
            case Wire.READ_REQUEST -> body == Wire.READ_REQUEST_BODY;
            case Wire.IMMEDIATE, Wire.IMMEDIATE_SOLICITED -> body == Wire.IMMEDIATE_BODY;
            case Wire.ATOMIC_REQUEST -> body == Wire.ATOMIC_REQUEST_BODY;
            case Wire.ATOMIC_RESPONSE -> body == Wire.ATOMIC_RESPONSE_BODY;
            case Wire.TERMINATE -> body >= Integer.BYTES;
            default -> throw Termination.OPCODE.found();
        };
        if (!fits || (!carriesData(control) && (control & Wire.LAST) == 0)) {
            throw Termination.MALFORMED.found();
        }
        return header;
    }

    /** Acts on a frame that has passed {@link #headerSize}, and has {@code length} bytes after its header. */
    void begin(MemorySegment frame, long at, int control, int length) throws Breakage {
        opcode = control & Wire.OPCODE_MASK;
        last = (control & Wire.LAST) != 0;
        window.onFrameHeard();
        if ((control & Wire.TAGGED) == 0) {
            beginUntagged(frame, at, length);
            return;
        }
        int stag = frame.get(Wire.I32, at + Wire.STAG);
        long offset = frame.get(Wire.I64, at + Wire.TAGGED_OFFSET);
        if (opcode == Wire.READ_RESPONSE) {
            traffic += length;
            requester.beginReadResponse(stag, offset, length, last, placement);
            return;
        }
        note = length == 0 && stag == Wire.NOTE_STAG;
        if (note) {
            onNote((int) (offset >> 32), (int) offset);
            return;
        }
        traffic++;
        window.onTaken(length);
        if (length > 0) {
            Region region = domain.find(stag, offset, length, Access.REMOTE_WRITE);
            placement.into(region.segment(), offset - region.address(), length, region);
            writing = (int) Math.min((long) writing + length, Integer.MAX_VALUE);
        }
    }

    private void onNote(int kind, int value) {
        switch (kind) {
            case Wire.NOTE_HELLO -> {
                peerRetries = Math.clamp(value, 0, PathOptions.FOR_EVER);
                window.onHello();
            }
            case Wire.NOTE_CREDIT -> window.onCredit(value);
            case Wire.NOTE_IMMEDIATE -> arrivals.announceImmediate(value);
            case Wire.NOTE_DELIVERED -> requester.onDelivered(value);
            case Wire.NOTE_PROBE -> {
                requester.onDelivered(value);
                probes++;
            }
            default -> {} // Left for later versions.
        }
    }

    private void beginUntagged(MemorySegment frame, long at, int length) throws Breakage {
        int queue = switch (opcode) {
            case Wire.READ_REQUEST, Wire.ATOMIC_REQUEST -> Wire.REQUEST_QUEUE;
            case Wire.ATOMIC_RESPONSE -> Wire.ATOMIC_RESPONSE_QUEUE;
            case Wire.TERMINATE -> Wire.TERMINATE_QUEUE;
            default -> Wire.SEND_QUEUE;
        };
        if (frame.get(Wire.I32, at + Wire.QUEUE) != queue) {
            throw Termination.QUEUE.found();
        }
        int sequence = frame.get(Wire.I32, at + Wire.SEQUENCE);
        int offset = frame.get(Wire.I32, at + Wire.MESSAGE_OFFSET);
        if (offset != 0 && !isSend(opcode)) {
            throw Termination.OFFSET.found();
        }
        traffic += opcode == Wire.READ_REQUEST ? 0 : 1;
        long body = at + Wire.UNTAGGED_HEADER;
        switch (opcode) {
            case Wire.SEND, Wire.SEND_SOLICITED -> {
                arrivals.beginSend(sequence, offset, length, placement);
                window.onTaken(length);
            }
            case Wire.READ_REQUEST -> responder.onReadRequest(sequence, frame, body);
            case Wire.ATOMIC_REQUEST -> responder.onAtomicRequest(sequence, frame, body);
            case Wire.ATOMIC_RESPONSE ->
                requester.onAtomicResponse(sequence, frame.get(Wire.I32, body), frame.get(Wire.I64, body + 4));
            case Wire.TERMINATE -> throw Termination.reported(frame.get(Wire.U16, body));
            default -> {
                // The second half of the immediate data is 0 when no write belongs to it. The length is our own count.
                int count = frame.get(Wire.I32, body + 4) == 0 ? 0 : written;
                arrivals.onImmediate(sequence, frame.get(Wire.I32, body), count);
                window.onTaken(0);
                written = 0;
                delivered++;
            }
        }
    }

    /** The frame's payload is in place. */
    void end() throws Breakage {
        if (!last) {
            return;
        }
        if (opcode == Wire.READ_RESPONSE) {
            requester.endReadResponse();
        } else if (isSend(opcode)) {
            arrivals.endSend();
            delivered++;
        } else if (opcode == Wire.WRITE && !note) {
            written = writing;
            writing = 0;
            delivered++;
        }
    }

    /** The memory that the frame's payload was to fill has been freed or truncated. */
    Breakage onTargetLost() {
        if (opcode == Wire.READ_RESPONSE) {
            return new Breakage(Status.LOCAL_PROTECTION, "it was the target of a read");
        }
        if (opcode == Wire.WRITE) {
            return Termination.WRITE_KEY.found();
        }
        arrivals.abandon(Status.LOCAL_PROTECTION);
        return Termination.LOCAL_FAULT.found();
    }
}
