// A C program that hosts a VM through the invocation API. Arguments: the path of libjvm.so, then VM options.
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <stdio.h>

static JavaVM *vm;

static void print_thread(JNIEnv *env) {
    jclass class = (*env)->FindClass(env, "Embedded");
    jmethodID method = (*env)->GetStaticMethodID(env, class, "thread", "()Ljava/lang/String;");
    jstring text = (*env)->CallStaticObjectMethod(env, class, method);
    const char *characters = (*env)->GetStringUTFChars(env, text, NULL);
    puts(characters);
    (*env)->ReleaseStringUTFChars(env, text, characters);
}

static void *visit(void *unused) {
    JNIEnv *env, *again;
    printf("before attaching: %d\n", (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_24));
    printf("attach: %d\n",
           (*vm)->AttachCurrentThread(vm, (void **)&env, &(JavaVMAttachArgs){JNI_VERSION_24, "guest", NULL}));
    (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&again, NULL);
    printf("same environment: %d\n", env == again);
    print_thread(env);
    (*env)->MonitorEnter(env, (*env)->FindClass(env, "Embedded")); // detaching releases it
    printf("detach: %d\n", (*vm)->DetachCurrentThread(vm));
    printf("detach again: %d\n", (*vm)->DetachCurrentThread(vm));
    (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, &(JavaVMAttachArgs){JNI_VERSION_24, "ghost", NULL});
    print_thread(env);
    (*vm)->DetachCurrentThread(vm);
    return unused;
}

int main(int count, char **arguments) {
    setbuf(stdout, NULL);
    void *library = dlopen(arguments[1], RTLD_NOW); // not global, as a host may well do
    __typeof__(JNI_CreateJavaVM) *create = dlsym(library, "JNI_CreateJavaVM");
    __typeof__(JNI_GetCreatedJavaVMs) *created = dlsym(library, "JNI_GetCreatedJavaVMs");
    JavaVMOption options[count];
    for (int i = 2; i < count; i++) options[i - 2] = (JavaVMOption){.optionString = arguments[i]};
    options[count - 2] = (JavaVMOption){.optionString = "-Xunheard-of"};
    JavaVMInitArgs settings = {JNI_VERSION_24, count - 1, options, JNI_TRUE};

    JavaVM *other;
    JNIEnv *env, *other_env;
    jsize vms;
    created(&other, 1, &vms);
    printf("VMs: %d\n", vms);
    printf("create: %d\n", create(&vm, (void **)&env, &settings));
    created(&other, 1, &vms);
    printf("VMs: %d, the same: %d\n", vms, other == vm);
    printf("create again: %d\n", create(&other, (void **)&other_env, &settings));
    printf("a future version: %d\n", (*vm)->GetEnv(vm, (void **)&other_env, 0x00ff0000));

    jclass class = (*env)->FindClass(env, "Embedded");
    printf("%d\n", (*env)->CallStaticIntMethod(env, class, (*env)->GetStaticMethodID(env, class, "twice", "(I)I"), 21));
    print_thread(env);
    pthread_t thread;
    pthread_create(&thread, NULL, visit, NULL);
    pthread_join(thread, NULL);
    printf("lock: %d\n", (*env)->MonitorEnter(env, class));
    printf("unlock: %d\n", (*env)->MonitorExit(env, class));
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "lingerAndHook", "()V"));
    printf("destroy: %d\n", (*vm)->DestroyJavaVM(vm));
    puts("done");
}
