package weft.sockets.agent;

import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;
import static java.lang.constant.ConstantDescs.INIT_NAME;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The one class loader that may see the JDK's internals, so that the program gains no access that it did not have. */
final class InternalsLoader extends ClassLoader {
    /** Loaded a second time, by this loader. */
    public static final class Key implements Consumer<AccessibleObject> {
        public Key() {}

        /** Makes a member of the JDK's internals usable by whoever holds it. */
        @Override
        public void accept(AccessibleObject member) {
            member.setAccessible(true);
        }
    }

    InternalsLoader(Instrumentation instrumentation) {
        super(InternalsLoader.class.getClassLoader());
        Set<Module> holder = Set.of(getUnnamedModule());
        Map<String, Set<Module>> exports =
                Map.of("sun.net", holder, "sun.nio.ch", holder, "jdk.internal.access", holder);
        instrumentation.redefineModule(
                Object.class.getModule(), Set.of(), exports, Map.of("java.net", holder), Set.of(), Map.of());
    }

    /** Defines {@link Key} from its bytes, which may lie in a jar or in a runtime image. */
    @SuppressWarnings("unchecked") // It is the class above.
    Consumer<AccessibleObject> key() throws IOException, ReflectiveOperationException {
        String name = Key.class.getName();
        try (InputStream file =
                Key.class.getResourceAsStream("/".concat(name.replace('.', '/')).concat(".class"))) {
            byte[] bytes = file.readAllBytes();
            return (Consumer<AccessibleObject>)
                    defineClass(name, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    /**
     * Defines a subclass that also implements an internal interface, with the methods that it inherits, and returns
     * its constructor. The class has one public constructor.
     *
     * @param takesFiles whether to answer {@link JdkPatches}' call with the class's {@code transferFrom}
     */
    <T> Constructor<? extends T> extend(Class<T> type, String internal, boolean takesFiles)
            throws NoSuchMethodException {
        InternalsLoader.class.getModule().addExports(type.getPackageName(), getUnnamedModule());
        String name = "weft.sockets.internals.".concat(type.getSimpleName());
        ClassDesc parent = ClassDesc.of(type.getName());
        Class<?>[] parameters = type.getConstructors()[0].getParameterTypes();
        ClassDesc[] described = new ClassDesc[parameters.length];
        for (int i = 0; i < parameters.length; i++) {
            described[i] = ClassDesc.ofDescriptor(parameters[i].descriptorString());
        }
        MethodTypeDesc constructor = MethodTypeDesc.of(CD_void, described);
        byte[] bytes = ClassFile.of().build(ClassDesc.of(name), subclass -> {
            subclass.withSuperclass(parent).withInterfaceSymbols(ClassDesc.of(internal));
            subclass.withMethodBody(INIT_NAME, constructor, ClassFile.ACC_PUBLIC, code -> {
                code.aload(0);
                for (int i = 0; i < described.length; i++) {
                    code.loadLocal(TypeKind.from(described[i]), code.parameterSlot(i));
                }
                code.invokespecial(parent, INIT_NAME, constructor).return_();
            });
            if (takesFiles) {
                addTransfer(subclass.withInterfaceSymbols(ClassDesc.of(internal), JdkPatches.TRANSFER), parent);
            }
        });
        return defineClass(name, bytes, 0, bytes.length).asSubclass(type).getConstructor(parameters);
    }

    /** {@code return transferFrom((FileChannel) file, range[0], range[1]);} which lets its IOException through. */
    private static void addTransfer(ClassBuilder subclass, ClassDesc parent) {
        ClassDesc file = ClassDesc.of("java.nio.channels.FileChannel");
        subclass.withMethodBody("applyAsLong", JdkPatches.APPLY_AS_LONG, ClassFile.ACC_PUBLIC, code -> {
            code.aload(0).aload(1).checkcast(file);
            code.aload(2).checkcast(CD_long.arrayType()).iconst_0().laload();
            code.aload(2).checkcast(CD_long.arrayType()).iconst_1().laload();
            code.invokevirtual(parent, "transferFrom", MethodTypeDesc.of(CD_long, file, CD_long, CD_long))
                    .lreturn();
        });
    }
}
