package weft.device.sim;

/** A control socket whose callback runs for as long as it is ready. */
abstract class Watched implements Resource {
    final SimHost host;
    final World world;
    Runnable onReady;
    boolean closed;

    private boolean scheduled;

    Watched(SimHost host, Runnable onReady) {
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
