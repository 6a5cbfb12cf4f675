package weft.soak.worker;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.soak.control.ConversationOutcome;
import weft.soak.control.ConversationOutcome.Ending;
import weft.soak.control.SoakViolation;
import weft.soak.control.WorkerReport;
import weft.soak.control.WorkerRole;

/**
 * Drives a peer's fabric for one provider on one device, with one thread and one queue for all its conversations. The
 * thread waits without a time-out, so that a lost wake-up shows as a hang.
 */
public final class FabricDriver {
    public static final List<EndpointKind> KINDS = List.of(EndpointKind.STREAM, EndpointKind.MESSAGE);

    private static final int QUEUE_CAPACITY = 1 << 14;
    private static final long OVERALLOCATION_BYTES = 1 << 30;
    private static final long LONGEST_PAUSE_NANOS = 12_000_000;

    private final String pair;
    private final WorkerRole role;
    private final SplittableRandom random;
    private final Fabric fabric;
    private final CompletionQueue queue;
    private final Runnable wakeUp;
    private final List<Listener> listeners = new ArrayList<>();
    private final Map<Integer, CheckedConversation> conversations = new ConcurrentHashMap<>();
    private final Queue<Runnable> orders = new ConcurrentLinkedQueue<>();
    private final List<Route> routes = new ArrayList<>();
    private final Semaphore doorbell = new Semaphore(0);
    private volatile boolean calling;
    private volatile boolean closed;
    private int round;
    private int numbers;

    /** A listener that this driver calls repeatedly, one conversation at a time. */
    private static final class Route {
        final WorkerRole callee;
        final EndpointKind kind;
        final Address address;
        final boolean standing;

        @Nullable
        CheckedConversation conversation;

        boolean flowing;
        boolean resting;

        Route(WorkerRole callee, EndpointKind kind, Address address, boolean standing) {
            this.callee = callee;
            this.kind = kind;
            this.address = address;
            this.standing = standing;
        }
    }

    FabricDriver(String pair, WorkerRole role, long seed) throws FabricException {
        this.pair = pair;
        this.role = role;
        this.random = new SplittableRandom(seed);
        fabric = Fabric.open(address(0));
        queue = fabric.createQueue(QUEUE_CAPACITY);
        wakeUp = queue::wakeUp;
        fabric.connections().subscribe(_ -> wakeUp.run());
        var ports = new StringBuilder();
        for (EndpointKind kind : KINDS) {
            Listener listener = fabric.connections().listen(address(0), EndpointOptions.of(kind));
            listener.onRequest(wakeUp);
            listeners.add(listener);
            ports.append(' ').append(listener.address().port());
        }
        Thread.ofPlatform().daemon().name("soak-" + pair).start(this::run);
        Thread.ofPlatform().daemon().name("soak-doorbell").start(this::wakeForOrders);
        WorkerReport.LISTENING.say(pair + ports);
    }

    private Address address(int port) {
        return Address.parse(pair + "://127.0.0.1:" + port);
    }

    /** Starts to call a peer that listens on these ports, one for each kind. */
    void call(int newRound, WorkerRole callee, List<Integer> ports) {
        order(() -> {
            round = newRound;
            calling = true;
            for (int i = 0; i < KINDS.size(); i++) {
                routes.add(new Route(callee, KINDS.get(i), address(ports.get(i)), true));
                routes.add(new Route(callee, KINDS.get(i), address(ports.get(i)), false));
            }
        });
    }

    /** Asks the fabric for a huge region. A refusal is reported as a failed conversation of this peer with itself. */
    void overallocate() {
        order(() -> {
            try {
                fabric.allocate(OVERALLOCATION_BYTES).close();
            } catch (FabricException e) {
                WorkerReport.ENDED.say(
                        new ConversationOutcome(pair, round, role, role, Ending.FAILED, 0, e.toString()).toLine());
            }
        });
    }

    /** Starts more traffic. After the round it does nothing, so that it cannot hide a lost wake-up. */
    void tick() {
        if (calling) {
            order(() -> {
                routes.forEach(route -> route.resting &= random.nextBoolean());
                conversations.values().forEach(CheckedConversation::onTick);
            });
        }
    }

    /** Makes no more calls, and brings the standing conversations to their end. */
    void finishRound() {
        order(() -> calling = false);
    }

    void close() {
        order(() -> {
            closed = true;
            doorbell.release();
        });
    }

    /** Describes the conversations or connections that are still open. Any thread may call this. */
    List<String> unfinished() {
        var open = new ArrayList<Object>(conversations.values());
        if (open.isEmpty() && (calling || !orders.isEmpty())) {
            open.add("its thread has work to do");
        } else if (open.isEmpty()) {
            fabric.connections().list().stream()
                    .filter(connection -> connection.remote() != null)
                    .forEach(open::add);
        }
        return open.stream().map(each -> pair + " " + each).toList();
    }

    private void order(Runnable order) {
        orders.add(order);
        doorbell.release();
    }

    /**
     * Wakes the queue from a thread of its own. A wake-up takes the queue's lock, which may be held during a call to a
     * stopped daemon, and the worker's main thread must stay free to answer.
     */
    private void wakeForOrders() {
        while (!closed) {
            doorbell.acquireUninterruptibly();
            wakeUp.run();
        }
    }

    private void run() {
        Completions batch = Completions.withCapacity(256);
        try (fabric) {
            while (!closed) {
                for (int i = 0, count = queue.await(batch, Long.MAX_VALUE); i < count; i++) {
                    deliver(batch, i);
                }
                for (Runnable order; (order = orders.poll()) != null; ) {
                    order.run();
                }
                listeners.forEach(this::accept);
                routes.forEach(this::callIfIdle);
                conversations.forEach(this::step);
                routes.removeIf(route -> !calling && route.conversation == null);
                if (random.nextInt(4) == 0) {
                    LockSupport.parkNanos(random.nextLong(LONGEST_PAUSE_NANOS)); // Background progress must take over.
                }
            }
        } catch (FabricException e) {
            throw new SoakViolation("a wait failed: " + e.getMessage());
        }
    }

    private void deliver(Completions batch, int index) {
        CheckedConversation conversation = conversations.get(CheckedConversation.numberOf(batch.context(index)));
        if (conversation == null) {
            throw new SoakViolation(
                    "completed twice: " + batch.kind(index) + " after all of its endpoint's operations");
        }
        try {
            conversation.onCompletion(batch, index);
        } catch (SoakViolation e) {
            throw new SoakViolation(e.getMessage() + "; " + conversation);
        }
    }

    private void accept(Listener listener) {
        for (ConnectionRequest request; (request = listener.poll()) != null; ) {
            open(request.accept(queue), null);
        }
    }

    private void callIfIdle(Route route) {
        if (route.conversation == null && calling && !route.resting) {
            var script = new ConversationScript(random.nextLong(), round, role, route.standing);
            try {
                route.conversation = open(
                        fabric.connections().connect(route.address, queue, EndpointOptions.of(route.kind)), script);
            } catch (FabricException e) {
                route.resting = true;
                report(script, route.callee, 0, e);
            }
        }
    }

    private CheckedConversation open(Endpoint endpoint, @Nullable ConversationScript script) {
        var conversation = new CheckedConversation(++numbers, fabric, endpoint, script, wakeUp);
        conversations.put(numbers, conversation);
        return conversation;
    }

    private void step(int number, CheckedConversation conversation) {
        boolean over;
        try {
            over = conversation.step(!calling);
        } catch (SoakViolation e) {
            throw new SoakViolation(e.getMessage() + "; " + conversation);
        }
        Route route = routes.stream()
                .filter(each -> each.conversation == conversation)
                .findAny()
                .orElse(null);
        if (route != null && route.standing && !route.flowing && conversation.bytesChecked() > 0) {
            route.flowing = true;
            WorkerReport.FLOWING.say(pair);
        }
        if (over) {
            FabricException failure = conversation.release();
            ConversationScript script = conversation.script();
            if (route != null) {
                route.conversation = null;
                route.resting = true;
            }
            if (script != null) { // Otherwise only the caller knows enough to report.
                report(script, route != null ? route.callee : script.caller(), conversation.bytesChecked(), failure);
            }
            conversations.remove(number);
        }
    }

    private void report(ConversationScript script, WorkerRole other, long bytes, @Nullable FabricException failure) {
        Ending ending =
                script.isCutOnPurpose() ? Ending.CUT_ON_PURPOSE : failure == null ? Ending.WHOLE : Ending.FAILED;
        String cause = failure == null ? "" : failure.reason() + ": " + failure.getMessage() + "; " + script;
        WorkerReport.ENDED.say(
                new ConversationOutcome(pair, script.round(), role, other, ending, bytes, cause).toLine());
    }
}
