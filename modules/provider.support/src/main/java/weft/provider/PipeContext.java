package weft.provider;

import java.io.IOException;
import java.net.InetSocketAddress;
import weft.device.Adapter;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.ProtectionDomain;
import weft.device.Settings;
import weft.device.WorkQueue;
import weft.fabric.EndpointKind;
import weft.fabric.Reason;
import weft.provider.support.link.Session;

/**
 * An endpoint as its {@link Pipe} sees it. Methods need the queue's lock, which a pipe's own methods and work handlers
 * have; a connection handler gets it with {@link #locked}.
 */
public final class PipeContext {
    private final Session session;

    /** A step of a pipe. */
    @FunctionalInterface
    public interface Step {
        /** An exception fails the connection. */
        void run() throws IOException;
    }

    PipeContext(Session session) {
        this.session = session;
    }

    /** What carries the pipe. A connector that falls back to another device gets a new context and pipe. */
    public Device device() {
        return session.device();
    }

    /** What the program asked for. The pipe carries bytes either way, but both ends must agree. */
    public EndpointKind kind() {
        return session.options().kind();
    }

    /** The fabric's settings below the endpoint's. */
    public Settings settings() {
        return session.settings();
    }

    /** The fabric's domain on an adapter. Weft closes it. */
    public ProtectionDomain domain(Adapter adapter) throws DeviceException {
        return session.regions().domain(adapter);
    }

    /** Where the pipe's queue pairs on an adapter must report. Weft polls, arms and closes it. */
    public WorkQueue workQueue(Adapter adapter) throws DeviceException {
        return session.queue().workQueue(adapter);
    }

    /** Takes the lock and, unless the pipe has been released, runs a step and then pumps. */
    public void locked(Step step) {
        session.locked(step::run);
    }

    /** Runs a step {@linkplain #locked locked}, on the fabric's thread, after a delay. */
    public Host.Timer after(long delayNanos, Step step) {
        return session.after(delayNanos, step::run);
    }

    /** Has the pipe pumped, and the program's waits looked at, before the lock is next released. */
    public void wake() {
        session.wake();
    }

    /** Polls the device until it is empty, as before judging a hang-up. Only from a {@link Step}. */
    public void drain() {
        session.drain();
    }

    /** Reports this end's address. */
    public void routed(InetSocketAddress local) {
        session.routed(local);
    }

    /** Reports the private data of the peer's acceptance or rejection. */
    public void peerData(byte[] privateData) {
        session.peerData(privateData);
    }

    /** Reports that the connection is up. */
    public void established() {
        session.established();
    }

    /** Reports an orderly end, by either side, and has the pipe released. Does nothing if it has been. */
    public void ended() {
        session.ended();
    }

    /**
     * Reports a failure, and has the pipe released. Does nothing if it has been.
     *
     * @param why a clause with the cause and the remedy; the address is put in front of it
     */
    public void fail(Reason reason, String why) {
        session.fail(reason, why);
    }

    /** As {@link #fail(Reason, String)}, for an exception from a device or a decoder. */
    public void fail(IOException cause) {
        session.fail(cause);
    }
}
