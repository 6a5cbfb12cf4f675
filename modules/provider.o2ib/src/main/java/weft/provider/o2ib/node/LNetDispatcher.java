package weft.provider.o2ib.node;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.o2ib.connection.O2ibConnection;
import weft.provider.o2ib.connection.TransferListener;
import weft.provider.o2ib.node.PortalTable.MatchEntry;
import weft.provider.o2ib.wire.LNetHeader;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibMessage;

/** Handles one connection's LNet messages: matches PUTs and GETs to the portals, and ACKs and REPLYs to operations. */
final class LNetDispatcher {
    /** How many unfinished answers each connection may have. They cost about as much memory as its buffers. */
    static final int OWN_TRANSFERS = 512;

    /** How many further answers a node's connections may have together. No peer has more operations pending. */
    static final int SHARED_TRANSFERS = 1 << 16;

    private final RemoteNode peer;
    private final O2ibConnection connection;
    private final LocalNode node;
    private final IntFunction<FabricException> transferFailure;
    private final ArrayDeque<Use> unused = new ArrayDeque<>();
    // The match of the request being dispatched, until a transfer takes over the duty to release it.
    private @Nullable Use starting;
    // Borrowed transfers are returned only at the close, because a connection keeps its transfers for reuse.
    private int borrowed;

    LNetDispatcher(
            LocalNode node, RemoteNode peer, O2ibConnection connection, IntFunction<FabricException> transferFailure) {
        this.node = node;
        this.peer = peer;
        this.connection = connection;
        this.transferFailure = transferFailure;
    }

    void dispatch(O2ibMessage message) throws IOException {
        if (message.targetNid() != node.nid()) {
            drop(message); // This node is not a router.
        } else if (message.kind() == LNetHeader.PUT) {
            onPut(message);
        } else if (message.kind() == LNetHeader.GET) {
            onGet(message);
        } else {
            onAnswer(message);
        }
        starting = null;
    }

    private void onAnswer(O2ibMessage answer) throws IOException {
        LNetOperation operation = node.operations.answeredBy(answer, peer);
        if (operation == null) {
            drop(answer); // The operation has timed out.
        } else if (answer.kind() == LNetHeader.ACK) {
            operation.onAck(answer.accepted());
            connection.receivePath.consume(answer);
        } else {
            operation.onReply(connection.receivePath, answer);
        }
    }

    private void drop(O2ibMessage message) throws IOException {
        node.env.counters().increment("o2ib_unmatched");
        connection.receivePath.drop(message);
    }

    private void onPut(O2ibMessage put) throws IOException {
        Use use = claim(put, put.putPortal(), true);
        if (use == null) {
            return;
        }
        MatchEntry entry = use.entry;
        long start = entry.start(put.putOffset());
        int count = (int) Math.min(put.payloadLength(), entry.length - start);
        if (!entry.isWindow && count < put.payloadLength()) {
            use.failure = peer.failure(
                    Reason.MESSAGE_TOO_LONG,
                    "a PUT of " + put.payloadLength() + " bytes met a receive of " + count + "; post larger ones");
            count = 0;
        }
        use.wantsAck = put.handleOwner() != LNetHeader.NO_HANDLE || put.handleObject() != LNetHeader.NO_HANDLE;
        if (put.is(MessageType.IMMEDIATE) || count == 0) {
            put.copyPayload(entry.segment, entry.offset + start, count);
            connection.receivePath.drop(put);
            use.onDone(0, count);
        } else {
            connection.receivePath.fetch(put, entry.segment, entry.offset + start, count, use, 0);
        }
    }

    private void onGet(O2ibMessage get) throws IOException {
        Use use = claim(get, get.getPortal(), false);
        if (use == null) {
            return;
        }
        MatchEntry entry = use.entry;
        long start = entry.start(get.getOffset());
        int count = (int) Math.min(get.sinkLength(), entry.length - start);
        if (get.is(MessageType.IMMEDIATE)) {
            connection.receivePath.consume(get);
            connection.send(use.answer.reply(count), entry.segment, entry.offset + start, use, 0);
        } else {
            connection.receivePath.serve(get, entry.segment, entry.offset + start, count, use);
        }
    }

    /** Finds the memory for a request, or drops the request and returns null. */
    private @Nullable Use claim(O2ibMessage request, int portal, boolean put) throws IOException {
        makeRoomForAnswer();
        MatchEntry entry = node.portals.claim(portal, request.matchBits(), put);
        if (entry == null) {
            drop(request);
            return null;
        }
        Use use = unused.isEmpty() ? new Use(entry) : unused.removeLast();
        use.begin(entry, request);
        starting = use;
        return use;
    }

    private void makeRoomForAnswer() throws FabricException {
        if (connection.transferCount() - peer.pendingOperations() < OWN_TRANSFERS + borrowed) {
            return;
        }
        if (node.transfersLent == SHARED_TRANSFERS) {
            throw new FabricException(Reason.NO_RESOURCES, "the peer asks on and on, and takes no answers");
        }
        node.transfersLent++;
        borrowed++;
    }

    /** Returns the borrowed transfers, and releases the entry of a request that threw. Close the connection first. */
    void close() {
        node.transfersLent -= borrowed;
        if (starting != null) {
            starting.onDone(0, TransferListener.ABORTED);
        }
    }

    /** One PUT's or GET's use of an entry. Reused. */
    private final class Use implements TransferListener {
        final LNetHeader answer = new LNetHeader();
        MatchEntry entry;
        boolean wantsAck;

        @Nullable
        FabricException failure;

        private long matchBits;
        private long userData;
        private long origin;

        Use(MatchEntry entry) {
            this.entry = entry;
        }

        void begin(MatchEntry claimed, O2ibMessage request) {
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
            node.portals.release(entry, status, userData, origin, status < 0 ? transferFailure.apply(status) : failure);
            if (wantsAck && status >= 0) {
                connection.send(answer.ack(matchBits, status), MemorySegment.NULL, 0, TransferListener.IGNORED, 0);
            }
            unused.add(this);
        }
    }
}
