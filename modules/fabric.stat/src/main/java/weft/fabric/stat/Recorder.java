package weft.fabric.stat;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;

/**
 * Defines Weft's flight recorder events, and commits them. Loading an event's class starts much of the recorder, so
 * callers check {@link #hasStarted} before they call any other method. Text that a peer may have written is escaped.
 */
final class Recorder {
    private Recorder() {}

    @Category("Weft")
    @StackTrace(false)
    abstract static class WeftEvent extends Event {
        @Label("Source")
        @Description("The provider, mpxyd or sockets")
        String source = "";
    }

    @Name("weft.Connection")
    @Label("Connection Change")
    static final class ConnectionEvent extends WeftEvent {
        @Label("Connection")
        long connection;

        @Label("State")
        String state = "";

        @Label("Local Address")
        String local = "";

        @Label("Remote Address")
        String remote = "";

        @Label("Detail")
        String detail = "";
    }

    @Name("weft.Error")
    @Label("Error")
    static final class ErrorEvent extends WeftEvent {
        @Label("Connection")
        long connection;

        @Label("Reason")
        String reason = "";

        @Label("Message")
        String message = "";
    }

    @Name("weft.SendStall")
    @Label("Send Stall")
    @Description("A connection that takes nothing from its sender")
    static final class SendStallEvent extends WeftEvent {
        @Label("Connection")
        long connection;

        @Label("Remote Address")
        String remote = "";

        @Label("Stalled So Far")
        @Timespan
        long stalled;
    }

    @Name("weft.WaitStall")
    @Label("Wait Stall")
    @Description("The end of a long sleep in a read, a write or another wait")
    @StackTrace
    static final class WaitStallEvent extends WeftEvent {
        @Label("Stalled")
        @Timespan
        long stalled;
    }

    /** Whether the flight recorder has been initialised. Asking does not start it. */
    static boolean hasStarted() {
        return FlightRecorder.isInitialized();
    }

    /**
     * Whether a running recording has {@code weft.SendStall} enabled, so that sampling for stalls is worth its timer.
     */
    static boolean wantsStalls() {
        return new SendStallEvent().isEnabled();
    }

    static void connection(String source, long id, String state, String local, String remote, String detail) {
        ConnectionEvent event = new ConnectionEvent();
        if (event.isEnabled()) {
            event.source = source;
            event.connection = id;
            event.state = state;
            event.local = Printable.of(local);
            event.remote = Printable.of(remote);
            event.detail = Printable.of(detail);
            event.commit();
        }
    }

    static void error(String source, long id, String reason, String message) {
        ErrorEvent event = new ErrorEvent();
        if (event.isEnabled()) {
            event.source = source;
            event.connection = id;
            event.reason = reason;
            event.message = Printable.of(message);
            event.commit();
        }
    }

    static void sendStall(String source, long id, Object remote, long nanos) {
        SendStallEvent event = new SendStallEvent();
        event.source = source;
        event.connection = id;
        event.remote = Printable.of(remote.toString());
        event.stalled = nanos;
        event.commit();
    }

    /** Records a wait that has just ended. The waiting thread must call this, because the event carries its stack. */
    static void longWait(String source, long nanos) {
        WaitStallEvent event = new WaitStallEvent();
        event.source = source;
        event.stalled = nanos;
        event.commit();
    }
}
