package weft.provider.support;

/** Runs the program's code inside the fabric, which must go on whatever that throws. */
final class Callbacks {
    private Callbacks() {}

    static void run(Runnable callback) {
        try {
            callback.run();
        } catch (RuntimeException | Error e) {
            System.getLogger("weft").log(System.Logger.Level.ERROR, "a callback of the program failed", e);
        }
    }
}
