package weft.provider.o2ib;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/** Serves the PUTs and GETs that arrive on one connection from a node's portals. */
final class Target {
    /** The unfinished answers that any connection may have. They cost about as much as its buffers. */
    static final int OWN_TRANSFERS = 512;

    /** How many more all of a node's connections may have together: as many as a peer ever has pending. */
    static final int SHARED_TRANSFERS = 1 << 16;

    private final Conversation conversation;
    private final Connection connection;
    private final Node node;
    private final Portals portals;
    private final ArrayDeque<Use> unused = new ArrayDeque<>();
    // The use of the request in hand, which has no transfer yet to end it.
    private @Nullable Use starting;
    // Kept until the close, because a connection keeps its transfers for reuse.
    private int borrowed;

    Target(Conversation conversation, Connection connection, Node node) {
        this.conversation = conversation;
        this.connection = connection;
        this.node = node;
        this.portals = node.portals;
    }

    void onPut(Message put) throws IOException {
        Use use = claim(put, put.putPortal(), true);
        if (use == null) {
            return;
        }
        Entry entry = use.entry;
        long start = entry.start(put.putOffset());
        int count = (int) Math.min(put.payloadLength(), entry.length - start);
        if (!entry.isWindow && count < put.payloadLength()) {
            use.failure = conversation.failure(
                    Reason.MESSAGE_TOO_LONG,
                    "a PUT of " + put.payloadLength() + " bytes met a receive of " + count + "; post larger ones");
            count = 0;
        }
        use.wantsAck = put.handleOwner() != Envelope.NO_HANDLE || put.handleObject() != Envelope.NO_HANDLE;
        if (put.is(MessageType.IMMEDIATE) || count == 0) {
            put.copyPayload(entry.segment, entry.offset + start, count);
            connection.inbox.drop(put);
            use.onDone(0, count);
        } else {
            connection.inbox.fetch(put, entry.segment, entry.offset + start, count, use, 0);
        }
    }

    void onGet(Message get) throws IOException {
        Use use = claim(get, get.getPortal(), false);
        if (use == null) {
            return;
        }
        Entry entry = use.entry;
        long start = entry.start(get.getOffset());
        int count = (int) Math.min(get.sinkLength(), entry.length - start);
        if (get.is(MessageType.IMMEDIATE)) {
            connection.inbox.consume(get);
            connection.send(use.answer.reply(count), entry.segment, entry.offset + start, use, 0);
        } else {
            connection.inbox.serve(get, entry.segment, entry.offset + start, count, use, 0);
        }
    }

    /** Finds the memory for a request, or drops the request and returns null. */
    private @Nullable Use claim(Message request, int portal, boolean put) throws IOException {
        makeRoomForAnswer();
        Entry entry = portals.claim(portal, request.matchBits(), put);
        if (entry == null) {
            conversation.drop(request);
            return null;
        }
        Use use = unused.isEmpty() ? new Use(entry) : unused.removeLast();
        use.begin(entry, request);
        starting = use;
        return use;
    }

    private void makeRoomForAnswer() throws FabricException {
        if (connection.transferCount() - conversation.pendingCalls() < OWN_TRANSFERS + borrowed) {
            return;
        }
        if (node.transfersLent == SHARED_TRANSFERS) {
            throw new FabricException(Reason.NO_RESOURCES, "the peer asks on and on, and takes no answers");
        }
        node.transfersLent++;
        borrowed++;
    }

    /** The latest request has been dealt with. */
    void onServed() {
        starting = null;
    }

    /** Lets go of what it borrowed, and of the entry of a request that threw. Call it after closing the connection. */
    void close() {
        node.transfersLent -= borrowed;
        if (starting != null) {
            starting.onDone(0, Outcome.ABORTED);
        }
    }

    /** One PUT's or GET's use of an entry. Reused. */
    private final class Use implements Outcome {
        final Envelope answer = new Envelope();
        Entry entry;
        boolean wantsAck;

        @Nullable
        FabricException failure;

        private long matchBits;
        private long userData;
        private long origin;

        Use(Entry entry) {
            this.entry = entry;
        }

        void begin(Entry claimed, Message request) {
            entry = claimed;
            wantsAck = false;
            failure = null;
            answer.answering(request);
            matchBits = request.matchBits();
            userData = request.userData();
            origin = request.originNid();
        }

        @Override
        public void onDone(long tag, int status) {
            if (equals(starting)) {
                starting = null;
            }
            portals.release(
                    entry, status, userData, origin, status < 0 ? conversation.transferFailure(status) : failure);
            if (wantsAck && status >= 0) {
                connection.send(answer.ack(matchBits, status), MemorySegment.NULL, 0, Outcome.IGNORED, 0);
            }
            unused.add(this);
        }
    }
}
