package weft.fabric.stat;

/** A module of the JDK that a runtime may lack, and that is too slow to start for a program that does not use it. */
final class OptionalModule {
    static final OptionalModule FLIGHT_RECORDER = new OptionalModule("jdk.jfr", "jdk.jfr.FlightRecorder");
    static final OptionalModule MANAGEMENT = new OptionalModule("javax.management", "javax.management.MBeanServer");

    private final String packageName;
    private final String className;
    private volatile boolean readable;

    private OptionalModule(String packageName, String className) {
        this.packageName = packageName;
        this.className = className;
    }

    /** Whether the program or a tool has begun to use the module. Until then, this method loads none of its classes. */
    @SuppressWarnings("deprecation") // No other call tells whether the boot loader has loaded a class of a package.
    boolean isInUse() {
        return readable || (Package.getPackage(packageName) != null && isPresent());
    }

    /** Whether the runtime has the module. If so, this loads one of its classes and lets Weft's module read it. */
    boolean isPresent() {
        try {
            // jcmd loads a module that was not resolved at start-up, and "requires static" does not cover that.
            OptionalModule.class
                    .getModule()
                    .addReads(Class.forName(className, false, null).getModule());
            readable = true;
        } catch (ClassNotFoundException _) {
            readable = false;
        }
        return readable;
    }
}
