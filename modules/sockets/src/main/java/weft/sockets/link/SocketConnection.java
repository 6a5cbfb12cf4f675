package weft.sockets.link;

import java.io.IOException;
import java.net.Socket;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A connected socket of the JDK, and where each of its directions is now. Thread-safe. */
public final class SocketConnection {
    private static final String BOTH_ON_WEFT = "both ends run on Weft";

    final Owner owner;
    final Socket kernel;

    private final Route route;
    private final Inbound in;
    private final Outbound out;
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile String whyKernel;
    private volatile @Nullable String lastDevice;
    private volatile @Nullable Runnable watcher;
    private volatile @Nullable Runnable onClose;

    /** What a connection needs from its process. */
    public interface Owner {
        /** The record of connections. */
        Journal journal();

        /** When directions move. */
        MovePolicy policy();

        /** Counts busy traffic on TCP, and returns whether there has been enough to pay for a fabric. */
        boolean isWorthMoving(long units);

        /** Starts to make a bypass for a direction, in the background. */
        void move(SocketConnection connection, Direction direction);

        /** Runs a short task later. Returns false if it cannot. */
        boolean schedule(Runnable task, long delayNanos);
    }

    /**
     * Starts on TCP.
     *
     * @param metered whether this end watches the traffic, and moves it when it is busy
     */
    public SocketConnection(Owner owner, Socket kernel, Route route, boolean metered, String whyKernel) {
        this.owner = owner;
        this.kernel = kernel;
        this.route = route;
        this.whyKernel = whyKernel;
        MovePolicy policy = owner.policy();
        in = new Inbound(this, metered ? new TrafficMeter(policy) : null);
        out = new Outbound(this, metered ? new TrafficMeter(policy) : null, policy);
    }

    /** Its two ends. */
    public Route route() {
        return route;
    }

    /** The bytes from the peer. */
    public Inbound in() {
        return in;
    }

    /** The bytes to the peer. */
    public Outbound out() {
        return out;
    }

    /** The Weft device that carries either direction now, or {@link Route#KERNEL}. */
    public String device() {
        Bypass sending = out.bypass;
        Bypass receiving = in.bypass;
        if (sending != null && sending.isInUse()) {
            return sending.device();
        }
        return receiving != null && receiving.isInUse() ? receiving.device() : Route.KERNEL;
    }

    /** Why it is on its {@link #device}. */
    public String reason() {
        return device().equals(Route.KERNEL) ? whyKernel : BOTH_ON_WEFT;
    }

    /** Records why an attempt to move has failed. */
    public void stays(String why) {
        if (!why.equals(whyKernel)) {
            whyKernel = why;
            owner.journal().note("kept " + route + " on " + device() + ": " + why);
        }
    }

    /** Has an action run whenever {@link #divertedOps} may have changed. */
    public void watch(Runnable action) {
        watcher = action;
    }

    /** Has an action run at the close. */
    public void onClose(Runnable action) {
        onClose = action;
    }

    /** The selection operations whose readiness is for {@link #readyOps} to tell, and not for the kernel. */
    public int divertedOps() {
        return (in.isDiverted() ? SelectionKey.OP_READ : 0) | (out.isDiverted() ? SelectionKey.OP_WRITE : 0);
    }

    /** Which of some diverted operations are ready. */
    public int readyOps(int operations) {
        return ((operations & SelectionKey.OP_READ) != 0 && in.isReady() ? SelectionKey.OP_READ : 0)
                | ((operations & SelectionKey.OP_WRITE) != 0 && out.isReady() ? SelectionKey.OP_WRITE : 0);
    }

    /** Has an action run once one of some diverted operations may be ready. Returns false if that is so now. */
    public boolean notifyWhen(int operations, Runnable action) {
        return ((operations & SelectionKey.OP_READ) == 0 || in.notifyWhenReady(action))
                && ((operations & SelectionKey.OP_WRITE) == 0 || out.notifyWhenReady(action));
    }

    /** Withdraws an action of {@link #notifyWhen}, which an idle connection would keep for life. */
    public void cancelNotification(Runnable action) {
        in.cancelNotification(action);
        out.cancelNotification(action);
    }

    /** Sends an urgent byte after everything written so far. The reader may not count it, so the output stays on TCP. */
    public void sendUrgentData(int data) throws IOException {
        out.lock.lock();
        try {
            out.end("it has sent urgent data");
            kernel.sendUrgentData(data);
        } finally {
            out.lock.unlock();
        }
    }

    /** Returns both directions to TCP for good, for a program that may use the descriptor itself. */
    public void exposeDescriptor() {
        String why = "the program has asked for its descriptor";
        out.end(why);
        in.recall();
        stays(why);
    }

    /** Call this once the kernel's input has been shut. */
    public void onInputShut() {
        in.end();
    }

    /** Closes the kernel's socket too. */
    public void close() throws IOException {
        if (!closed.compareAndSet(false, true)) {
            return;
        }
        try (kernel) {
            out.end(null);
            if (in.unread() > 0) {
                resetAtClose();
            }
        } finally {
            in.end();
            owner.journal().closed(this);
            Runnable action = onClose;
            if (action != null) {
                action.run();
            }
        }
    }

    /** The kernel resets a connection that is closed with bytes unread, but it does not see those in a ring. */
    private void resetAtClose() {
        try {
            SocketChannel channel = kernel.getChannel();
            if ((channel == null || channel.isRegistered())
                    && kernel.getSoLinger() != 0
                    && !kernel.isOutputShutdown()) {
                kernel.shutdownOutput(); // The JDK does so before it closes these.
            }
            kernel.setSoLinger(true, 0);
        } catch (IOException alreadyOver) {
            // There is nothing left to reset.
        }
    }

    void onSwitched(Direction direction, Bypass bypass) {
        lastDevice = bypass.device();
        if (!bypass.isEarly()) {
            owner.journal().moved(this, name(direction), bypass.device(), "it is busy");
        }
        onChange();
    }

    void onLeft(Direction direction, Bypass bypass, @Nullable String why) {
        if (bypass.isInUse()) {
            lastDevice = bypass.device();
        }
        whyKernel = Objects.requireNonNullElse(why, "the program has shut it");
        if (why != null && bypass.switched) {
            owner.journal().moved(this, name(direction), Route.KERNEL, why);
        }
        onChange();
    }

    void onChange() {
        Runnable action = watcher;
        if (action != null) {
            action.run();
        }
    }

    private static String name(Direction direction) {
        return direction instanceof Inbound ? "input" : "output";
    }

    boolean hasUsedWeft() {
        return lastDevice != null;
    }

    /** How many bytes went which way. */
    String traffic() {
        String device = lastDevice;
        String onKernel = "sent " + out.onKernel + " bytes, received " + in.onKernel;
        if (device == null) {
            return "on kernel: " + onKernel;
        }
        return "on " + device + ": sent " + out.onWeft + " bytes, received " + in.onWeft
                + (out.onKernel + in.onKernel == 0 ? "" : "; over TCP: " + onKernel);
    }

    Map<String, ?> row() {
        Map<String, Object> row = new LinkedHashMap<>();
        row.put("device", device());
        row.put("direction", route.outgoing() ? "outgoing" : "incoming");
        row.put("address", Route.host(route.remote()));
        row.put("port", route.remote().getPort());
        row.put("local_address", Route.host(route.local()));
        row.put("local_port", route.local().getPort());
        row.put("sent", out.onWeft);
        row.put("received", in.onWeft);
        row.put("why", reason());
        return row;
    }
}
