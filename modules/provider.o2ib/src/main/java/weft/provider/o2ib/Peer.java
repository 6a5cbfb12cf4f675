package weft.provider.o2ib;

import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.device.Host;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * All that a node knows of another: its incarnation, the connections to it, and the calls that wait for one. It settles
 * restarts and simultaneous requests, and connects again, ever more slowly, while calls wait.
 */
final class Peer {
    // Two nodes that disagree on which NID is lower would otherwise reject each other for ever.
    private static final int MOST_RACES = 20;
    private static final Set<Reason> WORTH_RETRYING = EnumSet.of(
            Reason.NO_LISTENER, Reason.UNREACHABLE, Reason.CONNECTION_LOST, Reason.NO_RESOURCES, Reason.DEVICE_FAILED);

    final InetSocketAddress address;
    final List<Conversation> conversations = new ArrayList<>();

    /** The program's view of it, once that has asked for one. Until then it is forgotten with its last connection. */
    @Nullable
    PeerCalls view;

    private final Node node;
    private final long nid;
    private final ArrayDeque<Call> waiting = new ArrayDeque<>();
    private final BackOff backOff;
    private final List<Device> devices;

    private long stamp;
    private int version;
    private int races;
    private int pending;
    private int nextDevice;
    private @Nullable Conversation inUse;
    private Host.@Nullable Timer pause;
    private @Nullable FabricException lastTrouble;

    Peer(Node node, long nid) {
        this.node = node;
        this.nid = nid;
        this.address = Nid.nodeAddress(nid, node.site.tuning().network());
        this.backOff = new BackOff(node.site.host());
        this.devices = node.devices.stream()
                .filter(device -> device.reaches(address.getAddress()))
                .toList();
    }

    long nid() {
        return nid;
    }

    int pendingCalls() {
        return pending;
    }

    void start(Call call) {
        pending++;
        if (inUse != null) {
            inUse.send(call);
        } else if (node.isClosed()) {
            call.fail(node.closedHere());
        } else if (devices.isEmpty()) {
            call.fail(failure(Reason.UNREACHABLE, "none of this node's devices reaches it; check the address"));
        } else {
            waiting.add(call);
            dialIfNeeded();
        }
    }

    void onCallOver(Call call) {
        pending--;
        if (call.conversation == null) {
            waiting.remove(call);
        }
    }

    private void dialIfNeeded() {
        if (!waiting.isEmpty() && conversations.isEmpty() && pause == null && !node.isClosed()) {
            Conversation conversation = new Conversation(node, this, devices.get(nextDevice), true);
            conversations.add(conversation);
            conversation.dial(new Negotiation(node.site.tuning(), node.stamp, nid, stamp));
        }
    }

    /** Answers a request that has passed the other rules. */
    void onRequest(Device device, Admission admission, Terms terms) {
        if (hasChanged(terms)) {
            admission.reject(Rejection.Why.STALE);
            onRestart(terms, null);
            return;
        }
        boolean dialing = conversations.stream().anyMatch(it -> it.isDialing() && !it.isPausing());
        if (dialing && Long.compareUnsigned(nid, node.nid()) < 0 && races++ < MOST_RACES) {
            node.site.fabric().counters().increment("o2ib_races");
            admission.reject(Rejection.Why.CONN_RACE);
            return;
        }
        races = 0;
        stamp = terms.peerStamp();
        version = terms.version();
        Conversation conversation = new Conversation(node, this, device, false);
        conversations.add(conversation);
        conversation.accept(admission, terms);
        dropNeedlessDialing();
    }

    private boolean hasChanged(Terms terms) {
        return version != 0 && (terms.peerStamp() != stamp || terms.version() != version);
    }

    /** Closes the connections to the peer's earlier life. */
    private void onRestart(Terms terms, @Nullable Conversation spared) {
        node.site.fabric().counters().increment("o2ib_restarts");
        stamp = terms.peerStamp();
        version = terms.version();
        inUse = null;
        for (Conversation conversation : List.copyOf(conversations)) {
            if (!conversation.equals(spared) && !conversation.isDialing()) {
                conversation.fail(new FabricException(Reason.CONNECTION_LOST, "the peer has restarted"));
            }
        }
    }

    /** Gives up asking again after a lost race, once the peer's own connection is arriving or up. */
    void dropNeedlessDialing() {
        if (conversations.stream().anyMatch(it -> !it.isDialing())) {
            conversations.stream().filter(Conversation::isPausing).toList().forEach(Conversation::close);
        }
    }

    void onEstablished(Conversation conversation, Terms terms) {
        if (hasChanged(terms)) {
            onRestart(terms, conversation);
        }
        stamp = terms.peerStamp();
        version = terms.version();
        races = 0;
        lastTrouble = null;
        backOff.reset();
        if (inUse == null) {
            inUse = conversation;
        }
        while (!waiting.isEmpty()) {
            inUse.send(waiting.remove());
        }
    }

    /** A conversation is over; with a cause if it was an attempt to connect. */
    void onEnded(Conversation conversation, @Nullable FabricException dialFailure) {
        conversations.remove(conversation);
        if (conversation.equals(inUse)) {
            inUse = conversations.stream()
                    .filter(Conversation::isEstablished)
                    .findFirst()
                    .orElse(null);
        }
        if (dialFailure != null && conversations.isEmpty() && !node.isClosed()) {
            onDialFailed(dialFailure);
        }
        dialIfNeeded();
        if (view == null && conversations.isEmpty()) {
            node.forget(this);
        }
    }

    private void onDialFailed(FabricException cause) {
        lastTrouble = cause;
        nextDevice = (nextDevice + 1) % devices.size();
        if (nextDevice != 0) {
            return;
        }
        if (!WORTH_RETRYING.contains(cause.reason())) {
            FabricException failure = failure(cause.reason(), String.valueOf(cause.getMessage()));
            List.copyOf(waiting).forEach(call -> call.fail(failure));
        }
        pause = node.site.after(backOff.next(), () -> {
            pause = null;
            dialIfNeeded();
        });
    }

    FabricException timedOut(Call call, long nanos) {
        String why = call.conversation != null
                ? "there was no answer within " + nanos / 1_000_000 + " ms; check the portal and the match bits"
                : "there was no connection within " + nanos / 1_000_000 + " ms"
                        + (lastTrouble == null ? "" : ": " + lastTrouble.getMessage());
        return failure(Reason.TIMED_OUT, why);
    }

    FabricException failure(Reason reason, String why) {
        return new FabricException(reason, about(why));
    }

    String about(String why) {
        return "an operation with " + Nid.text(nid) + " failed: " + why;
    }

    void close() {
        if (pause != null) {
            pause.cancel();
        }
        List.copyOf(conversations).forEach(Conversation::close);
    }
}
