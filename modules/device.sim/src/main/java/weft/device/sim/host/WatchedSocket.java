package weft.device.sim.host;

import weft.device.sim.world.SimResource;
import weft.device.sim.world.SimWorld;

/** A control socket whose callback runs for as long as it is ready. */
abstract class WatchedSocket implements SimResource {
    final SimHost host;
    final SimWorld world;
    Runnable onReady;
    boolean closed;

    private boolean scheduled;

    WatchedSocket(SimHost host, Runnable onReady) {
        this.host = host;
        this.world = host.world;
        this.onReady = onReady;
        host.add(this);
    }

    abstract boolean ready();

    abstract void release();

    /** Call whenever {@link #ready} may have become true. */
    final void changed() {
        if (!scheduled && !closed && ready()) {
            scheduled = true;
            host.schedule(0, this::serve);
        }
    }

    private void serve() {
        scheduled = false;
        if (!(this instanceof SimSocketListener)) {
            host.serveListeners();
        }
        serveIfReady();
        changed();
    }

    final void serveIfReady() {
        if (!closed && ready()) {
            onReady.run();
        }
    }

    public final void close() {
        if (!closed) {
            closed = true;
            host.remove(this);
            release();
        }
    }

    @Override
    public final void onKilled() {
        close();
    }
}
